#!/bin/bash
# Weston with its RDP back end, which has TLS and no logon, showing the form. It runs in the account's home folder.
# Usage: weston.sh PORT
export XDG_RUNTIME_DIR=$HOME/run LANG=C.UTF-8 NO_AT_BRIDGE=1 GSETTINGS_BACKEND=memory GDK_BACKEND=wayland
install -d -m 700 run
exec weston --backend=rdp --renderer=pixman --shell=kiosk --idle-time=0 --address=127.0.0.1 "--port=$1" \
    --rdp-tls-cert=cert.pem --rdp-tls-key=key.pem -- /usr/bin/python3 /opt/lab/form.py
