#!/bin/bash
# Starts the lab, then runs a command beside it with RDP_LAB set.
# Usage, as the first process of new mount, network and PID namespaces: enter.sh ROOT UID GID COMMAND...
# When the command ends, so do the namespaces, with every account, listener and process in them.
set -euo pipefail
root=$1
uid=$2
gid=$3
shift 3
here=$(dirname "$(readlink -f "$0")")

scratch=$root.run
lab=$scratch/root
mkdir -p "$scratch"
mount -t tmpfs -o mode=755 lab "$scratch"
mkdir "$scratch/upper" "$scratch/work" "$lab"
mount -t overlay lab -o "lowerdir=$root,upperdir=$scratch/upper,workdir=$scratch/work" "$lab"
mount -t proc proc "$lab/proc"
mount -t tmpfs -o mode=1777 lab "$lab/tmp"
mount -t tmpfs -o mode=755 lab "$lab/run"

# A /dev of its own, so that the desktops' users can open /dev/fuse without a change to the machine's.
mount -t tmpfs -o mode=755 lab "$lab/dev"
for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 fuse:10:229; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "$lab/dev/$name" c "$major" "$minor"
done
mkdir -m 1777 "$lab/dev/shm"
ln -s /proc/self/fd "$lab/dev/fd"
# Terminals need pseudo-terminals.
mkdir "$lab/dev/pts"
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 lab "$lab/dev/pts"
ln -s pts/ptmx "$lab/dev/ptmx"

for tool in pwsh windows-java windows-python windows-node on-windows; do
    if [ -d "$(dirname "$root")/$tool" ]; then
        mkdir "$lab/opt/$tool"
        mount --bind -o ro "$(dirname "$root")/$tool" "$lab/opt/$tool"
    fi
done
cp -r "$here/guest" "$lab/opt/lab"
chmod -R a+rX "$lab/opt/lab"
guest=(env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "$(PATH=$PATH:/usr/sbin:/sbin command -v chroot)" "$lab")
"${guest[@]}" ip link set lo up
# The lab's host names hold for the command too, in this namespace alone.
printf '127.0.0.1 localhost desktop.lab.test\n::1 localhost\n' >"$lab/etc/hosts"
mount --bind "$lab/etc/hosts" /etc/hosts
"${guest[@]}" python3 /opt/lab/supervisor.py

# The command is not exec'ed: the first process has to reap the desktops' orphans.
RDP_LAB=$lab setpriv --reuid "$uid" --regid "$gid" --init-groups "$@"
