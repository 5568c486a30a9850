"""Stock GTK widgets that show what is hard to read. Each order replaces what the window shows."""

from typing import Any

from orders import Gdk, GLib, Gtk, report, serve


def invoice_list(rows: list[list[str]], height: int) -> Gtk.Widget:
    """A list without rules, whose amounts stand right before their states. `height` can cut a row in half."""
    store = Gtk.ListStore(str, str, str)
    for row in rows:
        store.append(row)
    view = Gtk.TreeView(model=store)
    for index, title in enumerate(["Invoice", "Amount", "Status"]):
        view.append_column(Gtk.TreeViewColumn(title, Gtk.CellRendererText(xalign=float(index == 1)), text=index))
    return Gtk.ScrolledWindow(child=view, shadow_type=Gtk.ShadowType.IN, width_request=320, height_request=height)


class Specimens:
    def __init__(self) -> None:
        Gtk.Settings.get_default().set_properties(gtk_enable_animations=False, gtk_cursor_blink=False)
        self.window = Gtk.Window(decorated=False, child=Gtk.Box())
        self.window.connect("focus-in-event", lambda *_: GLib.idle_add(report, "ready"))
        self.window.fullscreen()
        self.window.show_all()

    def show(self, font: str, widgets: list[Any], is_dark: bool = False) -> None:
        Gtk.Settings.get_default().set_properties(gtk_font_name=font, gtk_application_prefer_dark_theme=is_dark)
        column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8, margin=12, halign=Gtk.Align.START)
        for widget in widgets:
            column.add(widget)
        self.window.remove(self.window.get_child())
        self.window.add(column)
        self.window.show_all()

    # The methods below are the orders that tests give.

    def buttons(self, font: str, labels: list[str]) -> None:
        buttons = [Gtk.Button(label=label) for label in labels]
        for button in buttons:
            button.connect("clicked", lambda clicked: report("clicked", label=clicked.get_label()))
        self.show(font, buttons)

    def markup(self, font: str, lines: list[str]) -> None:
        self.show(font, [Gtk.Label(label=line, use_markup=True, xalign=0) for line in lines])

    def dark_list(self, font: str, rows: list[str], pitch: int) -> None:
        style = Gtk.CssProvider()
        style.load_from_data(b"treeview { -GtkTreeView-vertical-separator: 0; }")
        Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, Gtk.STYLE_PROVIDER_PRIORITY_USER)
        store = Gtk.ListStore(str)
        for row in rows:
            store.append([row])
        view = Gtk.TreeView(model=store, headers_visible=False, width_request=200)
        view.append_column(Gtk.TreeViewColumn("", Gtk.CellRendererText(height=pitch, ypad=0), text=0))
        self.show(font, [view], is_dark=True)

    def controls(self, font: str) -> None:
        """Controls without labels, and then two rows beside one icon."""
        choice = Gtk.ComboBoxText()
        choice.append_text("")
        unlabelled = Gtk.Box(spacing=14)
        for control in [Gtk.Expander(), Gtk.Expander(expanded=True), Gtk.CheckButton(), Gtk.CheckButton(active=True)]:
            unlabelled.add(control)
        for control in [Gtk.RadioButton(), choice, Gtk.SearchEntry()]:
            unlabelled.add(control)
        described = Gtk.Box(spacing=4)
        described.add(Gtk.Image(icon_name="drive-harddisk", pixel_size=32))
        described.add(Gtk.Label(label="Local Disk\n42 GB free"))
        self.show(font, [unlabelled, described])

    def ledger(self, font: str, rows: list[list[str]], height: int) -> None:
        self.show(font, [invoice_list(rows, height)])

    def ledger_in_a_dialog(self, rows: list[list[str]], y: int) -> None:
        dialog = Gtk.Dialog(title="Open items", transient_for=self.window)
        dialog.get_content_area().add(invoice_list(rows, 300))
        dialog.add_button("Close", Gtk.ResponseType.CLOSE)
        dialog.connect("response", lambda *_: dialog.destroy())
        dialog.move(200, y)
        dialog.show_all()

    def choices(self, font: str, labels: list[str]) -> None:
        """Check boxes in a row, over a button that wakes once all are checked."""
        row = Gtk.Box(spacing=2)
        button = Gtk.Button(label="Post", sensitive=False, halign=Gtk.Align.START)
        button.connect("clicked", lambda _: report("clicked", label="Post"))
        for label in labels:
            box = Gtk.CheckButton(label=label)
            box.connect("toggled", lambda _: button.set_sensitive(all(box.get_active() for box in row.get_children())))
            row.add(box)
        self.show(font, [row, button])

    def dialog_over_text(self, font: str) -> None:
        """The dialog's label has nothing on its right but a text of the window behind."""
        self.show(font, [Gtk.Label(label="\n".join(["Behind the dialog"] * 30), margin_start=560)])
        self.dialog(100, 100)

    def dialog(self, x: int, y: int) -> None:
        """Opens over what is shown."""
        dialog = Gtk.Dialog(title="Payment terms", transient_for=self.window, default_width=360, default_height=200)
        dialog.get_content_area().add(Gtk.Label(label="Discount", margin=20, xalign=0))
        dialog.move(x, y)
        dialog.show_all()

    def icons(self, size: int) -> None:
        tools = Gtk.Box()
        for name in ["edit-undo", "edit-redo", "edit-cut"]:
            image = Gtk.Image(icon_name=f"{name}-symbolic", pixel_size=size)
            button = Gtk.Button(image=image, relief=Gtk.ReliefStyle.NONE, can_focus=False)
            button.connect("clicked", lambda _, label=name: report("clicked", label=label))
            tools.add(button)
        self.show("DejaVu Sans 9", [tools])


if __name__ == "__main__":
    serve(Specimens())
