"""Forms drawn by GTK 3, with the truth from its widgets."""

import os
from pathlib import Path
from random import Random
from typing import Any

import cairo
import gi

from ..canvas import Box
from . import texts
from .drawn import Drawn
from .layout import Layout
from .widgets import ROLES, Control, Size, Widget, control_of, inside, item, save_truth

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402

FONTS = ["DejaVu Sans", "DejaVu Sans", "Liberation Sans", "Cantarell", "Open Sans"]
ICONS = ["document-open", "edit-copy", "edit-find", "go-next", "list-add", "folder", "user-trash", "view-refresh"]


def _box(widget: Any) -> Box:
    left, top = widget.translate_coordinates(widget.get_toplevel(), 0, 0)
    return Box(left, top, left + widget.get_allocated_width(), top + widget.get_allocated_height())


def _settle() -> None:
    while Gtk.events_pending():
        Gtk.main_iteration()


class GtkToolkit:
    kinds = Drawn.kinds - {"picture", "banner", "leader"}

    def __init__(self, random: Random, em: int) -> None:
        self.random = random
        self.em = em
        self.fixed = Gtk.Fixed()
        self.window = Gtk.OffscreenWindow(child=self.fixed)
        self.made: dict[Widget, Any] = {}

    def _image(self) -> Any:
        return Gtk.Image.new_from_icon_name(self.random.choice(ICONS) + "-symbolic", Gtk.IconSize.BUTTON)

    def _pane(self, widget: Widget) -> Any:
        store = Gtk.TreeStore(*[str] * len(widget.rows[0]))
        parent = None
        for cells in widget.rows:
            row = store.append(parent, cells)
            parent = self.random.choice([None, parent, row]) if widget.kind == "tree" else None
        view = Gtk.TreeView(model=store, headers_visible=bool(widget.items), show_expanders=widget.kind == "tree")
        view.set_enable_tree_lines(widget.kind == "tree" and self.random.random() < 0.5)
        view.set_grid_lines(self.random.choice([0, 0, 1, 3]) if widget.items else 0)
        for index, title in enumerate(widget.items or [""]):
            renderer = Gtk.CellRendererText(xalign=float(widget.rows[0][index][-1:].isdigit()))
            view.append_column(Gtk.TreeViewColumn(title, renderer, text=index))
        view.props.level_indentation = self.random.choice([0, 0, 8])
        for row in store:
            if self.random.random() < 0.5:
                view.expand_row(row.path, False)
        if widget.chosen >= 0:
            view.get_selection().select_path(Gtk.TreePath(widget.chosen))
        return self._scrolled(view)

    def _scrolled(self, child: Any) -> Any:
        return Gtk.ScrolledWindow(child=child, shadow_type=Gtk.ShadowType.IN, overlay_scrolling=False)

    def _make(self, widget: Widget) -> Any:
        match widget.kind:
            case "label":
                text = f"<b>{widget.text}</b>" if "bold" in widget.states else widget.text
                return Gtk.Label(label=text, use_markup=True, xalign=0)
            case "group":
                return Gtk.Frame(label=widget.text, shadow_type=self.random.choice([0, 3]))
            case "button":
                made = Gtk.Button(label=widget.text, always_show_image=True)
                made.set_image(self._image() if "icon" in widget.states else None)
                if "default" in widget.states:
                    made.get_style_context().add_class("suggested-action")
            case "field":
                made = Gtk.Entry(width_chars=1, visibility="password" not in widget.states)
                (made.set_placeholder_text if "placeholder" in widget.states else made.set_text)(widget.text)
                made.set_alignment(float("right" in widget.states))
            case "spin":
                made = Gtk.SpinButton.new_with_range(0, 999, 1)
                made.set_value(int(widget.text))
            case "area":
                return self._scrolled(Gtk.TextView(buffer=Gtk.TextBuffer(text=widget.text)))
            case "combo":
                made = Gtk.ComboBoxText.new_with_entry() if "editable" in widget.states else Gtk.ComboBoxText()
                made.append_text(widget.text)
                made.set_active(0)
            case "check" | "radio":
                made = Gtk.CheckButton() if widget.kind == "check" else Gtk.RadioButton(group=Gtk.RadioButton())
                if widget.text:
                    made.set_label(widget.text)
                made.set_active("on" in widget.states)
                made.set_inconsistent("mixed" in widget.states)
            case "tabs":
                made = Gtk.Notebook()
                for title in widget.items:
                    made.append_page(Gtk.Box(visible=True), Gtk.Label(label=title))
                made.set_current_page(widget.chosen)
            case "menubar":
                made = Gtk.MenuBar()
                for title in widget.items:
                    made.append(Gtk.MenuItem(label=title))
            case "toolbar":
                made = Gtk.Toolbar(show_arrow=False, toolbar_style=Gtk.ToolbarStyle.ICONS)
                for _ in widget.items:
                    made.insert(Gtk.ToolButton(icon_widget=self._image()), -1)
            case "progress":
                return Gtk.ProgressBar(fraction=widget.chosen / 100)
            case "slider":
                return Gtk.Scale(adjustment=Gtk.Adjustment(value=widget.chosen, upper=100), draw_value=False)
            case "separator":
                return Gtk.Separator()
            case _:
                return self._pane(widget)
        return made

    def add(self, widget: Widget) -> Size:
        made = self.made[widget] = self._make(widget)
        self.fixed.put(made, 0, 0)
        made.set_sensitive("disabled" not in widget.states)
        made.show_all()
        least, _ = made.get_preferred_size()
        return max(widget.width, least.width), max(widget.height, least.height + 6 * (widget.kind == "group"))

    def place(self, widget: Widget, box: Box) -> None:
        self.fixed.move(self.made[widget], box.left, box.top)
        self.made[widget].set_size_request(box.width, box.height)

    def show(self, size: Size) -> None:
        self.fixed.set_size_request(*size)
        self.window.show_all()
        self.window.set_focus(None)
        for widget, made in self.made.items():
            if "focused" in widget.states:
                if widget.kind == "field" and self.random.random() < 0.5:
                    made.select_region(0, -1)
                made.set_state_flags(Gtk.StateFlags.FOCUSED, False)
            if "hovered" in widget.states:
                made.set_state_flags(Gtk.StateFlags.PRELIGHT, False)
        # A window that is not in front has paler text, and must not pass for disabled.
        if self.random.random() < 0.12:
            self.window.set_state_flags(Gtk.StateFlags.BACKDROP, False)

    def _rows(self, widget: Widget, scrolled: Any) -> list[Control]:
        view = scrolled.get_child()
        whole = _box(view)
        _, top = view.convert_bin_window_to_widget_coords(0, 0)
        rows = []

        def add_row(store: Any, path: Any, row: Any) -> None:
            outer = [Gtk.TreePath(path.get_indices()[:depth]) for depth in range(1, path.get_depth())]
            if not all(map(view.row_expanded, outer)):
                return
            area = view.get_background_area(path, None)
            box = Box(whole.left, area.y, whole.right, area.y + area.height).moved(0, whole.top + top)
            role = "tree_item" if widget.kind == "tree" else "list_item"
            rows.append(item(role, box, store[row][0], view.get_selection().path_is_selected(path)))
            if store.iter_has_child(row):
                left = whole.left + view.get_cell_area(path, view.get_column(0)).x
                rows.append(
                    Control(
                        "expander",
                        Box(left - 20, box.top, left - 2, box.bottom),
                        states={"on": view.row_expanded(path)},
                    )
                )

        view.get_model().foreach(add_row)
        controls = inside([row for row in rows if row.box.height], whole)
        if widget.items:
            headings = [
                Control("header", _box(column.get_button()), column.get_title()) for column in view.get_columns()
            ]
            controls += inside(headings, whole)
        bars = [scrolled.get_vscrollbar(), scrolled.get_hscrollbar()]
        return controls + [Control("scroll_bar", _box(bar)) for bar in bars if bar.get_mapped()]

    def truth(self, widget: Widget, made: Any) -> list[Control]:
        box = _box(made)
        match widget.kind:
            case "check" | "radio":
                right = _box(made.get_child()).left if widget.text else box.right
                middle_x, middle_y = Box(box.left, box.top, right, box.bottom).middle
                return [control_of(widget, Box(middle_x - 8, middle_y - 8, middle_x + 8, middle_y + 8))]
            case "spin":
                return [
                    control_of(widget, Box(box.left, box.top, box.left + made.get_text_area().width + 16, box.bottom))
                ]
            case "tabs":
                boxes = [_box(made.get_tab_label(page)).grown(8, 4) for page in made.get_children()]
                return [
                    item("tab", box, widget.items[index], index == widget.chosen) for index, box in enumerate(boxes)
                ]
            case "menubar":
                return _menu_items(made)
            case "toolbar":
                return [Control("image", _box(button.get_icon_widget())) for button in made.get_children()]
            case "list" | "tree" | "table":
                return self._rows(widget, made)
        return [control_of(widget, box)] if widget.kind in ROLES else []


def _menu_items(menu: Any) -> list[Control]:
    entries = [entry for entry in menu.get_children() if entry.get_label()]
    return [
        Control("menu_item", _box(entry), entry.get_label(), "", {"disabled": not entry.get_sensitive()})
        for entry in entries
    ]


def _menu(random: Random) -> Any:
    menu = Gtk.Menu()
    for _ in range(random.randint(3, 12)):
        menu.append(Gtk.MenuItem(label=texts.caption(random), sensitive=random.random() < 0.8))
        if random.random() < 0.15:
            menu.append(Gtk.SeparatorMenuItem())
    menu.show_all()
    menu.popup(None, None, None, None, 0, 0)
    menu.select_item(random.choice(menu.get_children()))
    return menu


def _draw_headings(table: Any, surface: Any) -> None:
    """They have a window of their own, which is left out when the form is drawn."""
    view = _box(table)
    for column in table.get_columns():
        context = cairo.Context(surface)
        context.rectangle(view.left, view.top, view.width, view.height)
        context.clip()
        heading = _box(column.get_button())
        context.translate(heading.left, heading.top)
        column.get_button().draw(context)


def make(random: Random, _look: str, pictures: list[Path]) -> None:
    """GTK takes the look from `GTK_THEME` and `GDK_SCALE`."""
    scale = int(os.environ["GDK_SCALE"])
    settings = Gtk.Settings.get_default()
    settings.props.gtk_enable_animations = False
    for picture in pictures:
        em = random.choice([12, 13, 13, 13, 14, 15, 17, 20] if scale == 1 else [12, 13, 14])
        settings.props.gtk_font_name = f"{random.choice(FONTS)} {em}px"
        toolkit = GtkToolkit(random, em)
        menu = _menu(random) if picture.name.startswith("menu") else None
        if menu is None:
            toolkit.show(Layout(random, toolkit).lay_out())
        window = toolkit.window if menu is None else menu.get_toplevel()
        window.check_resize()
        _settle()
        size = (scale * window.get_allocated_width(), scale * window.get_allocated_height())
        surface = cairo.ImageSurface(cairo.FORMAT_RGB24, *size)
        surface.set_device_scale(scale, scale)
        window.draw(cairo.Context(surface))
        for widget, made in toolkit.made.items():
            if widget.kind == "table":
                _draw_headings(made.get_child(), surface)
        surface.write_to_png(str(picture))
        controls = [control for widget, made in toolkit.made.items() for control in toolkit.truth(widget, made)]
        save_truth(picture, controls if menu is None else _menu_items(menu), em, scale)
        (menu or toolkit.window).destroy()
