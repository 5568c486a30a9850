#!/bin/bash
# An XFCE session with its default panel. The clipboard manager is left for tests to start.
mkdir -p .config/xfce4/xfconf/xfce-perchannel-xml .config/autostart
cp /etc/xdg/xfce4/panel/default.xml .config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml
# Other parts of the lab bring programs that would start with any session.
for program in /etc/xdg/autostart/*.desktop; do
    [[ $program == */xfsettingsd.desktop ]] || printf '[Desktop Entry]\nHidden=true\n' >".config/autostart/${program##*/}"
done
# The clipboard manager would add itself, and be started a second time.
chmod a-w .config/autostart
exec xfce4-session
