"""A ledger of stock GTK widgets that reports where its texts are. Its arguments are a font and a resolution."""

import random
import sys
from collections.abc import Iterator
from typing import Any

from orders import GLib, Gtk, report, serve

COLUMNS = ["Invoice", "Customer", "Date", "Qty", "Debit", "Credit", "Status"]
CUSTOMERS = ["Müller GmbH", "O'Brien & Co.", "Lille SARL", "Acme Corp", "Initech (UK) Ltd", "Globex, Inc."]
MENUS = ["_File", "_Edit", "_View", "_Reports", "_Help"]
FIELDS = {"Account:": "4711-0815", "Subtotal:": "2 250,00", "Total:": "1 250,00", "Remark:": "Paid in full"}
JOBS = ["Job 1", "Job 2", "Job 12"]


def rows(count: int) -> list[list[str]]:
    dice = random.Random(count)

    def row(number: int) -> list[str]:
        amount = f"{dice.choice([1, 1, -1]) * 10 ** dice.uniform(0, 6):,.2f}"
        sides = [amount, ""] if number % 3 else ["", amount]
        date = f"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"
        head = [f"INV-{dice.randint(1000, 99999)}", CUSTOMERS[number % len(CUSTOMERS)], date, str(dice.randint(1, 40))]
        return [*head, *sides, dice.choice(["Open", "Paid", "Overdue"])]

    return [row(number) for number in range(count)]


def descendants(widget: Any) -> Iterator[Any]:
    yield widget
    for child in widget.get_children() if isinstance(widget, Gtk.Container) else []:
        yield from descendants(child)


class Ledger:
    def __init__(self, font: str, dpi: int) -> None:
        settings = Gtk.Settings.get_default()
        settings.set_properties(gtk_font_name=font, gtk_xft_dpi=dpi * 1024, gtk_enable_animations=False)
        settings.set_properties(gtk_cursor_blink=False, gtk_entry_select_on_focus=False)
        menus = Gtk.MenuBar()
        for name in MENUS:
            menus.append(Gtk.MenuItem.new_with_mnemonic(name))
        middle = Gtk.Box(spacing=20, margin=8)
        middle.add(self.table())
        middle.add(self.panel())
        page = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
        page.add(menus)
        page.add(middle)
        self.window = Gtk.Window(decorated=False, child=page)
        self.window.connect("focus-in-event", lambda *_: GLib.idle_add(report, "ready"))
        self.window.fullscreen()
        self.window.show_all()
        self.view.get_selection().select_path(3)

    def table(self) -> Any:
        self.rows = rows(18)
        store = Gtk.ListStore(*[str] * len(COLUMNS))
        for row in self.rows:
            store.append(row)
        self.view = Gtk.TreeView(model=store, enable_grid_lines=Gtk.TreeViewGridLines.BOTH, valign=Gtk.Align.START)
        for at, name in enumerate(COLUMNS):
            cell = Gtk.CellRendererText(xalign=float(name in ("Qty", "Debit", "Credit")), xpad=4)
            self.view.append_column(Gtk.TreeViewColumn(name, cell, text=at))
        self.view.connect("row-activated", lambda _, path, __: report("activated", row=path[0]))
        self.view.connect("button-press-event", self.pressed)
        return self.view

    def panel(self) -> Any:
        panel = Gtk.Grid(row_spacing=4, column_spacing=12)
        for row, (label, value) in enumerate(FIELDS.items()):
            panel.attach(Gtk.Label(label=label, xalign=0), 0, row, 1, 1)
            panel.attach(Gtk.Entry(text=value, width_chars=12), 1, row, 2, 1)
        self.bins = {}
        for row, job in enumerate(JOBS, len(FIELDS)):
            self.bins[job] = Gtk.Button.new_from_icon_name("edit-delete-symbolic", Gtk.IconSize.BUTTON)
            panel.attach(Gtk.Label(label=job, xalign=0), 0, row, 1, 1)
            for column, (name, button) in enumerate([("Retry", Gtk.Button(label="Retry")), ("bin", self.bins[job])], 1):
                button.connect("clicked", lambda _, name=name, job=job: report("clicked", label=name, job=job))
                panel.attach(button, column, row, 1, 1)
        panel.attach(Gtk.CheckButton(label="Send a reminder", active=True), 0, 7, 3, 1)
        panel.attach(Gtk.RadioButton(label="Net of tax"), 0, 8, 3, 1)
        panel.attach(Gtk.Button(label="Reverse entry", sensitive=False), 0, 9, 3, 1)
        return panel

    def pressed(self, _: object, event: Any) -> None:
        path, column, *_ = self.view.get_path_at_pos(int(event.x), int(event.y))
        report("pressed", button=event.button, row=path[0], column=column.get_title())

    def answered(self, *_: object) -> None:
        report("answered")
        self.close_dialog()

    # The methods below are the orders that tests give.

    def describe(self) -> None:
        widgets = [*descendants(self.window), *(column.get_button() for column in self.view.get_columns())]
        labelled = {label for widget in widgets for label in descendants(widget)}
        texts = [[w.get_text(), box(w, self.window)] for w in labelled if isinstance(w, Gtk.Label | Gtk.Entry)]
        for number, row in enumerate(self.rows):
            for text, column in zip(row, self.view.get_columns(), strict=True):
                cell = self.view.get_cell_area(Gtk.TreePath(number), column)
                corner = self.view.convert_bin_window_to_widget_coords(cell.x, cell.y)
                texts.append([text, [*self.view.translate_coordinates(self.window, *corner), cell.width, cell.height]])
        icon = box(self.bins["Job 1"].get_child(), self.window)
        grid = box(self.view, self.window)
        report("described", texts=[text for text in texts if text[0]], rows=[COLUMNS, *self.rows], grid=grid, icon=icon)

    def select(self, text: str, start: int, end: int) -> None:
        entry = next(w for w in descendants(self.window) if isinstance(w, Gtk.Entry) and w.get_text() == text)
        entry.grab_focus()
        entry.select_region(start, end)

    def hide_bin(self, job: str) -> None:
        self.bins[job].hide()

    def dialog(self, text: str) -> None:
        self.question = Gtk.MessageDialog(transient_for=self.window, text=text, buttons=Gtk.ButtonsType.YES_NO)
        self.question.format_secondary_text("The entry will be written to the journal and cannot be changed.")
        self.question.connect("response", self.answered)
        self.question.show()

    def close_dialog(self) -> None:
        self.question.destroy()

    def picture(self, path: str) -> None:
        """Shows an image file in place of everything else."""
        self.window.remove(self.window.get_child())
        self.window.add(Gtk.Image(file=path, visible=True))


def box(widget: Any, window: Any) -> list[int]:
    size = widget.get_allocation()
    return [*widget.translate_coordinates(window, 0, 0), size.width, size.height]


if __name__ == "__main__":
    serve(Ledger(sys.argv[1], int(sys.argv[2])))
