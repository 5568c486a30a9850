"""Copies a file to the clipboard, and refuses the first request for it. Usage: forgetful.py FILE"""

import sys
from pathlib import Path
from typing import Any

from orders import Gdk, Gtk

FILES = Gdk.Atom.intern("text/uri-list", False)
has_refused = False


def hand_over(_owner: object, selection: Any, _info: int, _time: int) -> None:
    global has_refused
    if has_refused:
        selection.set_uris([Path(sys.argv[1]).resolve().as_uri()])
    has_refused = True


owner = Gtk.Invisible()
owner.connect("selection-get", hand_over)
Gtk.selection_add_target(owner, Gdk.SELECTION_CLIPBOARD, FILES, 0)
Gtk.selection_owner_set(owner, Gdk.SELECTION_CLIPBOARD, Gdk.CURRENT_TIME)
Gtk.main()
