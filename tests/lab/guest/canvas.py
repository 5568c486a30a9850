"""A window for the benchmarks. It answers a click with one small square, and counts keys.

On order it scrolls text, or opens a second window.
"""

import time
from typing import Any

from orders import Gdk, GLib, Gtk, report, serve

STYLE = b"#dark { background: black; } #light { background: white; }"


class Canvas:
    def __init__(self) -> None:
        style = Gtk.CssProvider()
        style.load_from_data(STYLE)
        Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, 800)
        self.square = Gtk.EventBox(name="dark", width_request=16, height_request=16)
        self.square.connect("button-press-event", self.flip)
        self.list = Gtk.ScrolledWindow(child=Gtk.TextView(can_focus=False), width_request=1200, height_request=900)
        lines = (
            f"INV-{row:06}  {row * 7919 % 100_000 / 100:10.2f}  " + "Alpine Tools, open. " * 8 for row in range(3000)
        )
        self.list.get_child().get_buffer().set_text("\n".join(lines))
        layout = Gtk.Layout()
        layout.put(self.square, 16, 16)
        layout.put(self.list, 64, 64)
        self.keys = 0
        self.window = Gtk.Window(decorated=False, child=layout)
        self.window.connect("key-release-event", self.count)
        self.window.connect("focus-in-event", lambda *_: GLib.idle_add(report, "ready"))
        self.window.fullscreen()
        self.window.show_all()
        text = Gtk.TextView(can_focus=False, monospace=True)
        text.get_buffer().set_text("\n".join(f"{row * 7919:9} Nordic Paper, paid. " * 4 for row in range(60)))
        self.second = Gtk.Window(decorated=False, transient_for=self.window, child=Gtk.ScrolledWindow(child=text))
        self.second.set_default_size(1000, 700)
        self.second.move(800, 300)

    def open(self) -> None:
        """Opens the second window once the order has been confirmed, so that its caller can watch."""
        GLib.timeout_add(300, self.open_now)

    def open_now(self) -> None:
        report("opening", time=time.monotonic())
        self.second.show_all()

    def close(self) -> None:
        self.second.hide()

    def flip(self, _: object, event: Any) -> None:
        if event.type == Gdk.EventType.BUTTON_PRESS:
            self.square.set_name("light" if self.square.get_name() == "dark" else "dark")

    def count(self, *_: object) -> None:
        self.keys += 1
        if self.keys % 1000 == 0:
            report("typed", keys=self.keys, time=time.monotonic())

    def scroll(self, steps: int) -> None:
        """Moves the text on by 17 pixels, ten times a second."""
        if steps == 0:
            report("scrolled")
            return
        position = self.list.get_vadjustment()
        position.set_value(position.get_value() + 17)
        GLib.timeout_add(100, self.scroll, steps - 1)


if __name__ == "__main__":
    serve(Canvas())
