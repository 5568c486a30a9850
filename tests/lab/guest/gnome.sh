#!/bin/bash
# A headless GNOME compositor with its RDP server and the form. It makes a monitor when a client connects.
# Usage: gnome.sh PORT USER PASSWORD
set -eu
export XDG_RUNTIME_DIR=$HOME/run NO_AT_BRIDGE=1
mkdir -m 700 "$XDG_RUNTIME_DIR"
eval "$(dbus-launch --sh-syntax)"
await() { until [ -S "$XDG_RUNTIME_DIR/$1" ]; do sleep 0.05; done; }

pipewire &
await pipewire-0
wireplumber &
mutter --headless --wayland --no-x11 &
await wayland-0
for setting in "set-tls-cert $HOME/cert.pem" "set-tls-key $HOME/key.pem" "set-credentials $2 $3" "set-port $1" disable-view-only enable; do
    read -ra words <<<"$setting"
    grdctl --headless rdp "${words[@]}"
done
WAYLAND_DISPLAY=wayland-0 python3 /opt/lab/form.py &
exec /usr/libexec/gnome-remote-desktop-daemon --headless
