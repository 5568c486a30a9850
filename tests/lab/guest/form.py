"""A GTK invoice form that reports what it receives."""

import time
from typing import Any

from orders import Gdk, GdkPixbuf, GLib, Gtk, report, serve

STYLE = b"""
window { background: linear-gradient(115deg, #dfe9f5, #f7e3c8 60%, #cfe8d5); }
#title { font-size: 22px; font-weight: bold; }
#pad { background: #7f96b2; }
"""
MODIFIERS = {"shift": 1, "lock": 2, "ctrl": 4, "alt": 8, "win": 64}
BUTTONS = [
    ("New invoice", 40, 90),
    ("Post", 40, 420),
    ("Post and close", 180, 420),
    ("Details", 460, 150),
    ("Details", 460, 220),
]


def held(state: int) -> list[str]:
    return [name for name, mask in MODIFIERS.items() if state & mask]


class Form:
    def __init__(self) -> None:
        style = Gtk.CssProvider()
        style.load_from_data(STYLE)
        Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, 800)
        settings = Gtk.Settings.get_default()
        settings.set_properties(gtk_enable_animations=False, gtk_cursor_blink=False, gtk_entry_select_on_focus=False)

        self.window = Gtk.Window(decorated=False)
        self.layout = Gtk.Layout()
        self.window.add(self.layout)
        self.place(Gtk.Label(label="Ledger", name="title"), 40, 30)
        self.place(Gtk.Label(label="Customer"), 40, 158)
        self.place(Gtk.Label(label="Notes"), 40, 224)
        self.customer = self.place(Gtk.Entry(can_focus=False), 140, 150, 280)
        self.customer.connect("changed", lambda entry: report("customer", text=entry.get_text()))
        self.notes = Gtk.TextView(can_focus=False, wrap_mode=Gtk.WrapMode.CHAR, accepts_tab=True)
        self.place(Gtk.ScrolledWindow(child=self.notes), 140, 220, 280, 160)
        self.notes.get_buffer().connect("changed", self.notes_changed)
        self.notes_report = 0
        self.freezes: dict[str, float] = {}
        self.status = self.place(Gtk.Label(), 40, 490)
        self.progress = self.place(Gtk.ProgressBar(), 40, 540, 380)
        self.buttons = {label: self.add_button(label, x, y) for label, x, y in BUTTONS}

        pad = self.place(Gtk.EventBox(name="pad"), 600, 100, 360, 360)
        pad.add_events(Gdk.EventMask.POINTER_MOTION_MASK | Gdk.EventMask.SCROLL_MASK)
        pad.connect("event", self.pointer_event)
        for signal in ("key-press-event", "key-release-event"):
            self.window.connect(signal, self.key_event)
        self.first_focus = self.window.connect("focus-in-event", self.announce)
        self.window.fullscreen()
        self.window.show_all()

    def place(self, widget: Any, x: int, y: int, width: int = -1, height: int = -1) -> Any:
        widget.set_size_request(width, height)
        self.layout.put(widget, x, y)
        widget.show()
        return widget

    def add_button(self, label: str, x: int, y: int) -> Any:
        button = self.place(Gtk.Button(label=label, can_focus=False), x, y, 110)
        button.connect("clicked", lambda _: self.clicked(label, y))
        return button

    def announce(self, *_: object) -> None:
        self.window.disconnect(self.first_focus)
        GLib.idle_add(report, "ready")

    def clicked(self, label: str, y: int) -> None:
        report("clicked", label=label, y=y, customer=self.customer.get_text())
        if label == "New invoice":
            self.customer.set_text("")
            self.focus("customer")
        elif label == "Post":
            self.status.set_text(f"Booked for {self.customer.get_text()}")

    def notes_changed(self, buffer: Any) -> None:
        def send() -> None:
            self.notes_report = 0
            report("notes", text=buffer.props.text)

        self.notes_report = self.notes_report or GLib.idle_add(send)

    def key_event(self, _: object, event: Any) -> None:
        kind = "key_down" if event.type == Gdk.EventType.KEY_PRESS else "key_up"
        report(kind, key=Gdk.keyval_name(event.keyval), modifiers=held(event.state), time=event.time)
        time.sleep(self.freezes.pop(Gdk.keyval_name(event.keyval), 0))

    def pointer_event(self, _: object, event: Any) -> None:
        kind = event.type.value_nick
        facts = {"modifiers": held(event.get_state()[1])} | dict(
            zip("xy", map(int, event.get_root_coords()[-2:]), strict=True)
        )
        if "button" in kind:
            report(kind, button=event.get_button()[1], **facts)
        elif kind == "scroll":
            report(kind, direction=event.get_scroll_direction()[1].value_nick, **facts)
        elif kind == "motion-notify":
            report(kind, **facts)

    # The methods below are the orders that tests give.

    def focus(self, field: str) -> None:
        getattr(self, field).set_can_focus(True)
        getattr(self, field).grab_focus()

    def clear_notes(self) -> None:
        self.notes.get_buffer().set_text("")

    def freeze_at(self, key: str, seconds: float) -> None:
        self.freezes[key] = seconds

    def blink(self) -> None:
        Gtk.Settings.get_default().set_properties(
            gtk_cursor_blink=True, gtk_cursor_blink_time=400, gtk_cursor_blink_timeout=3600
        )
        self.focus("customer")

    def say(self, text: str) -> None:
        self.status.set_text(text)

    def copy_image(self, width: int, height: int) -> None:
        image = GdkPixbuf.Pixbuf.new(GdkPixbuf.Colorspace.RGB, False, 8, width, height)
        image.fill(0x123456FF)
        Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).set_image(image)

    def paste_html(self) -> None:
        def pasted(_: object, selection: Any) -> None:
            report("html", text=selection.get_data().decode())

        Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).request_contents(Gdk.Atom.intern("text/html", False), pasted)

    def creep(self, steps: int) -> None:
        """Advances the progress bar by about two pixels every 50 ms."""
        if steps == 0:
            report("crept")
            return
        self.progress.set_fraction((self.progress.get_fraction() + 0.005) % 1)
        GLib.timeout_add(50, self.creep, steps - 1)

    def swap(self, first: str, second: str) -> None:
        places = [self.layout.child_get(self.buttons[label], "x", "y") for label in (first, second)]
        self.layout.move(self.buttons[first], *places[1])
        self.layout.move(self.buttons[second], *places[0])


if __name__ == "__main__":
    serve(Form())
