"""A window of stock GTK widgets that will not hold still: a progress bar, a blinking label, a list that sorts itself.

It also has signed amounts, a pop-up, a tooltip, and something to drag.
"""

import random
from typing import Any

from orders import Gdk, GLib, Gtk, report, serve

AMOUNTS = ["- 1,250.00", "-€ 1,250.00", "-EUR 1,250.00", "CHF-1,250.00", "1,250.00 -", "1,250.00 €-"]
NAMES = ["Alpine", "Baltic", "Coastal", "Delta", "Eastern"]
STYLE = b"""
trough, progress { min-height: 30px; border: none; border-radius: 0; }
trough { background: white; } progress { background: #3584e4; }
"""


class Restless:
    def __init__(self) -> None:
        style = Gtk.CssProvider()
        style.load_from_data(STYLE)
        Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, 800)
        self.layout = Gtk.Layout()
        for row, amount in enumerate(AMOUNTS):
            self.layout.put(Gtk.Label(label=amount), 40, 30 + 34 * row)

        self.bar = Gtk.ProgressBar(width_request=300)
        self.importing = Gtk.Label(label="Importing records")
        overlay = Gtk.Overlay(child=self.bar)
        overlay.add_overlay(self.importing)
        self.layout.put(overlay, 40, 270)
        self.saving = Gtk.Label(label="Saving")
        self.layout.put(Gtk.Label(label="Order 1"), 40, 330)
        self.layout.put(self.saving, 140, 330)
        self.digit = Gtk.Label(label="3")
        self.layout.put(self.digit, 60, 400)

        self.rows = [self.add_button(name, 420, 30 + 44 * row) for row, name in enumerate(NAMES)]
        self.sorting = 0
        self.approve = self.add_button("Approve", 420, 330)
        self.approve.set_sensitive(False)
        self.add_button("Send", 420, 390).set_tooltip_text("Mails the invoice")
        self.add_drag_and_drop()
        self.layout.put(Gtk.Label(label="Company"), 40, 470)
        company = Gtk.Entry(width_request=200)
        company.connect("changed", lambda entry: report("company", text=entry.get_text()))
        self.layout.put(company, 160, 462)

        self.window = Gtk.Window(decorated=False, child=self.layout, title="Restless")
        self.window.connect("focus-in-event", lambda *_: GLib.idle_add(report, "ready"))
        self.window.maximize()
        self.window.show_all()

    def add_button(self, label: str, x: int, y: int) -> Any:
        button = Gtk.Button(label=label, width_request=120, can_focus=False)
        # The press tells what was under the pointer, also where the button moves away before the release.
        button.connect("pressed", lambda _: report("pressed", label=button.get_label()))
        button.connect("clicked", lambda _: report("clicked", label=button.get_label()))
        self.layout.put(button, x, y)
        return button

    def add_drag_and_drop(self) -> None:
        source = Gtk.EventBox(child=Gtk.Label(label="Report", margin=12))
        source.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.MOVE)
        source.drag_source_add_text_targets()
        source.connect("drag-data-get", lambda _, __, data, *___: data.set_text("Report", -1))
        folder = Gtk.EventBox(child=Gtk.Label(label="Archive", margin=12))
        folder.drag_dest_set(Gtk.DestDefaults.ALL, [], Gdk.DragAction.MOVE)
        folder.drag_dest_add_text_targets()
        folder.connect("drag-data-received", lambda *facts: report("dropped", text=facts[4].get_text()))
        self.layout.put(source, 700, 30)
        self.layout.put(folder, 820, 130)

    # The methods below are the orders that tests give.

    def fill_to(self, percent: int) -> None:
        self.bar.set_fraction(percent / 100)

    def finish_import(self) -> None:
        self.importing.set_text("Imported records")

    def blink(self, times: int, blank_ms: int) -> None:
        """Blanks the label so often, and then for good."""

        def show() -> None:
            self.saving.set_text("Saving")
            GLib.timeout_add(400, self.blink, times - 1, blank_ms)

        self.saving.set_text("")
        if times == 0:
            report("saved")
        else:
            GLib.timeout_add(blank_ms, show)

    def sort_every(self, milliseconds: int) -> None:
        def shuffle() -> bool:
            for button, name in zip(self.rows, random.sample(NAMES, len(NAMES)), strict=True):
                button.set_label(name)
            return True

        if self.sorting:
            GLib.source_remove(self.sorting)
        self.sorting = GLib.timeout_add(milliseconds, shuffle) if milliseconds else 0

    def show_digit(self, digit: str) -> None:
        self.digit.set_text(digit)

    def enable(self) -> None:
        self.approve.set_sensitive(True)

    def dialog(self, text: str, button: str) -> None:
        def answered(*_: object) -> None:
            report("answered", text=text)
            dialog.destroy()

        dialog = Gtk.MessageDialog(transient_for=self.window, modal=True, text=text, title="Notice")
        dialog.add_button(button, Gtk.ResponseType.OK)
        dialog.connect("response", answered)
        dialog.show()


if __name__ == "__main__":
    serve(Restless())
