"""How the lab's GTK programs talk to tests: reports go to ~/events.jsonl, and orders come from the pipe ~/orders."""

import json
import os
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, GdkPixbuf, GLib, Gtk  # noqa: E402

__all__ = ["GLib", "Gdk", "GdkPixbuf", "Gtk", "report", "serve"]


def report(event: str, **facts: object) -> None:
    with Path("events.jsonl").open("a") as events:
        events.write(json.dumps({"event": event, **facts}) + "\n")


def serve(program: object) -> None:
    """Runs GTK's loop. Each order names a method of the program, and its arguments."""

    def obey(orders: Any, *_: object) -> bool:
        name, *arguments = json.loads(orders.readline())
        getattr(program, name)(*arguments)
        report("obeyed", order=name)
        return True

    os.mkfifo("orders")
    with Path("orders").open("r+b", buffering=0) as orders:
        GLib.io_add_watch(orders, GLib.PRIORITY_DEFAULT, GLib.IO_IN, obey)
        Gtk.main()
