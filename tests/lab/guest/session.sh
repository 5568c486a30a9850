#!/bin/bash
# The desktop's start-up script: a window manager, and the program named in ~/program.
cd || exit
export LANG=C.UTF-8 NO_AT_BRIDGE=1 GSETTINGS_BACKEND=memory GTK_OVERLAY_SCROLLING=0
eval "$(dbus-launch --sh-syntax)"
export -p | grep -v ' UID=' >session.env.new && mv session.env.new session.env
case $(cat program) in
form) exec openbox --startup "python3 /opt/lab/form.py" ;;
xfce) exec /opt/lab/workplace/xfce.sh ;;
none) exec sleep infinity ;;
*) exec openbox --startup "$(cat program)" ;;
esac >session.log 2>&1
