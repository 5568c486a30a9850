"""Forms drawn by Qt, with the truth from its widgets."""

import os
from pathlib import Path
from random import Random
from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

from ..canvas import Box
from . import texts
from .drawn import Drawn
from .layout import Layout
from .widgets import ROLES, Control, Size, Widget, control_of, inside, item, save_truth

Qt = QtCore.Qt
Style = QtWidgets.QStyle
FONTS = ["DejaVu Sans", "Liberation Sans", "Tahoma", "Open Sans", "Carlito"]


def _box(widget: Any, rectangle: Any = None) -> Box:
    """In the form, of a widget or of a rectangle in it."""
    rectangle = widget.rect() if rectangle is None else rectangle
    corner = widget.mapTo(widget.window(), rectangle.topLeft())
    return Box(corner.x(), corner.y(), corner.x() + rectangle.width(), corner.y() + rectangle.height())


class QtToolkit:
    kinds = Drawn.kinds - {"picture", "banner", "leader"}

    def __init__(self, random: Random, em: int) -> None:
        self.random = random
        self.em = em
        self.form = QtWidgets.QWidget()
        self.made: dict[Widget, Any] = {}

    def _icon(self) -> Any:
        return self.form.style().standardIcon(Style.StandardPixmap(self.random.randint(9, 60)))

    def _pane(self, widget: Widget) -> Any:
        if widget.kind == "table" and self.random.random() < 0.6:
            made = QtWidgets.QTableWidget(len(widget.rows), len(widget.items))
            made.setHorizontalHeaderLabels(widget.items)
            made.verticalHeader().setVisible(self.random.random() < 0.5)
            for row, cells in enumerate(widget.rows):
                for column, text in enumerate(cells):
                    made.setItem(row, column, QtWidgets.QTableWidgetItem(text))
            if widget.chosen >= 0:
                made.selectRow(widget.chosen)
            return made
        made = QtWidgets.QTreeWidget()
        made.setHeaderLabels(widget.items)
        made.setHeaderHidden(not widget.items)
        made.setRootIsDecorated(widget.kind == "tree")
        made.setAlternatingRowColors(self.random.random() < 0.3)
        has_icons = self.random.random() < 0.4
        parent = made
        for index, cells in enumerate(widget.rows):
            row = QtWidgets.QTreeWidgetItem(parent, cells)
            if has_icons:
                row.setIcon(0, self._icon())
            row.setExpanded(self.random.random() < 0.5)
            row.setSelected(index == widget.chosen)
            parent = self.random.choice([made, parent, row]) if widget.kind == "tree" else made
        return made

    def _make(self, widget: Widget) -> Any:
        match widget.kind:
            case "label":
                return QtWidgets.QLabel(f"<b>{widget.text}</b>" if "bold" in widget.states else widget.text)
            case "group":
                return QtWidgets.QGroupBox(widget.text)
            case "button":
                made = QtWidgets.QPushButton(self._icon() if "icon" in widget.states else QtGui.QIcon(), widget.text)
                made.setDefault("default" in widget.states)
            case "field":
                made = QtWidgets.QLineEdit()
                (made.setPlaceholderText if "placeholder" in widget.states else made.setText)(widget.text)
                made.setEchoMode(made.Password if "password" in widget.states else made.Normal)
                made.setAlignment(Qt.AlignRight if "right" in widget.states else Qt.AlignLeft)
                if "focused" in widget.states and self.random.random() < 0.5:
                    made.selectAll()
            case "spin":
                made = QtWidgets.QSpinBox(maximum=999, value=int(widget.text))
            case "area":
                return QtWidgets.QPlainTextEdit(widget.text)
            case "combo":
                made = QtWidgets.QComboBox(editable="editable" in widget.states)
                made.addItem(widget.text)
            case "check":
                made = QtWidgets.QCheckBox(widget.text)
                made.setCheckState(2 * ("on" in widget.states) + ("mixed" in widget.states))
            case "radio":
                made = QtWidgets.QRadioButton(widget.text, autoExclusive=False, checked="on" in widget.states)
            case "tabs":
                made = QtWidgets.QTabWidget()
                for title in widget.items:
                    made.addTab(QtWidgets.QWidget(), title)
                made.setCurrentIndex(widget.chosen)
            case "menubar":
                made = QtWidgets.QMenuBar()
                for title in widget.items:
                    made.addMenu(title)
            case "toolbar":
                made = QtWidgets.QToolBar()
                made.setToolButtonStyle(self.random.choice([Qt.ToolButtonIconOnly, Qt.ToolButtonTextBesideIcon]))
                for title in widget.items:
                    made.addAction(self._icon(), title).setEnabled(self.random.random() < 0.7)
            case "progress":
                return QtWidgets.QProgressBar(value=widget.chosen)
            case "slider":
                return QtWidgets.QSlider(Qt.Horizontal, value=widget.chosen)
            case "separator":
                return QtWidgets.QFrame(frameShape=QtWidgets.QFrame.HLine)
            case _:
                return self._pane(widget)
        return made

    def add(self, widget: Widget) -> Size:
        made = self.made[widget] = self._make(widget)
        made.setParent(self.form)
        made.setFocusPolicy(Qt.StrongFocus if "focused" in widget.states else Qt.NoFocus)
        made.setEnabled("disabled" not in widget.states)
        made.setAttribute(Qt.WA_UnderMouse, "hovered" in widget.states)
        hint = (made.tabBar() if widget.kind == "tabs" else made).sizeHint()
        if widget.kind == "group":
            return made.minimumSizeHint().width(), 2 * self.em + 4
        return max(
            widget.width, 0 if widget.width and widget.kind != "button" else hint.width()
        ), widget.height or hint.height()

    def place(self, widget: Widget, box: Box) -> None:
        self.made[widget].setGeometry(box.left, box.top, box.width, box.height)

    def _rows(self, widget: Widget, made: Any) -> list[Control]:
        view = made.viewport()
        is_grid = isinstance(made, QtWidgets.QTableWidget)
        index = made.model().index(0, 0)
        rows = []
        while index.isValid():
            cell = _box(view, made.visualRect(index))
            row = Box(_box(view).left, cell.top, _box(view).right, cell.bottom)
            role = "tree_item" if widget.kind == "tree" else "list_item"
            rows.append(item(role, row, index.data(), made.selectionModel().isSelected(index)))
            if not is_grid and made.model().hasChildren(index):
                expander = Box(cell.left - made.indentation(), cell.top, cell.left, cell.bottom)
                rows.append(Control("expander", expander, states={"on": made.isExpanded(index)}))
            index = index.siblingAtRow(index.row() + 1) if is_grid else made.indexBelow(index)
        controls = inside(rows, _box(view))
        header = made.horizontalHeader() if is_grid else made.header()
        for column, title in enumerate(widget.items):
            section = QtCore.QRect(
                header.sectionViewportPosition(column), 0, header.sectionSize(column), header.height()
            )
            controls += inside([Control("header", _box(header, section), title)], _box(header))
        bars = [made.verticalScrollBar(), made.horizontalScrollBar()]
        return controls + [Control("scroll_bar", _box(bar)) for bar in bars if bar.isVisible()]

    def truth(self, widget: Widget, made: Any) -> list[Control]:
        match widget.kind:
            case "check" | "radio":
                option = QtWidgets.QStyleOptionButton()
                option.initFrom(made)
                part = Style.SE_CheckBoxIndicator if widget.kind == "check" else Style.SE_RadioButtonIndicator
                return [control_of(widget, _box(made, made.style().subElementRect(part, option, made)))]
            case "spin":
                whole = _box(made)
                text = _box(made.findChild(QtWidgets.QLineEdit))
                return [control_of(widget, Box(whole.left, whole.top, text.right, whole.bottom))]
            case "tabs":
                boxes = [_box(made.tabBar(), made.tabBar().tabRect(index)) for index in range(made.count())]
                return [
                    item("tab", box, widget.items[index], index == widget.chosen) for index, box in enumerate(boxes)
                ]
            case "menubar":
                return _menu_items(made)
            case "toolbar":
                role = "image" if made.toolButtonStyle() == Qt.ToolButtonIconOnly else "button"
                shown = [(action, made.widgetForAction(action)) for action in made.actions()]
                return [
                    Control(
                        role, _box(button), action.text() * (role == "button"), "", {"disabled": not action.isEnabled()}
                    )
                    for action, button in shown
                    if button.isVisible()
                ]
            case "list" | "tree" | "table":
                return self._rows(widget, made)
        return [control_of(widget, _box(made))] if widget.kind in ROLES else []


def _menu_items(menu: Any) -> list[Control]:
    return [
        Control(
            "menu_item",
            _box(menu, menu.actionGeometry(action)),
            action.text(),
            "",
            {"disabled": not action.isEnabled()},
        )
        for action in menu.actions()
        if action.text()
    ]


def _menu(random: Random) -> Any:
    menu = QtWidgets.QMenu()
    for _ in range(random.randint(3, 12)):
        action = menu.addAction(texts.caption(random))
        action.setEnabled(random.random() < 0.8)
        action.setShortcut(random.choice(["", "", "Ctrl+S", "F5"]))
        if random.random() < 0.15:
            menu.addSeparator()
    return menu


def _darkened(palette: Any) -> Any:
    dark = QtGui.QPalette(QtGui.QColor(53, 53, 53))
    dark.setColor(dark.Base, QtGui.QColor(35, 35, 35))
    dark.setColor(dark.Highlight, palette.color(dark.Highlight))
    for role in (dark.Text, dark.WindowText, dark.ButtonText):
        dark.setColor(dark.Disabled, role, QtGui.QColor(127, 127, 127))
    return dark


def _choose_kvantum_theme(theme: str, folder: Path) -> None:
    """Kvantum takes its theme only from a file of settings."""
    os.environ["XDG_CONFIG_HOME"] = str(folder)
    (folder / "Kvantum").mkdir()
    (folder / "Kvantum" / "kvantum.kvconfig").write_text(f"[General]\ntheme={theme}\n", "utf-8")


def make(random: Random, look: str, pictures: list[Path]) -> None:
    """A look is a style, a scale, and perhaps `dark`, such as `Fusion 1.5 dark`. A theme of Kvantum is a style too."""
    style, scale, *is_dark = look.split()
    if style.startswith("Kv"):
        _choose_kvantum_theme(style, pictures[0].parent)
        style = "kvantum"
    os.environ["QT_SCALE_FACTOR"] = scale
    application = QtWidgets.QApplication(["forms", "-style", style])
    if is_dark:
        application.setPalette(_darkened(application.palette()))
    for picture in pictures:
        font = QtGui.QFont(random.choice(FONTS))
        font.setPixelSize(random.randint(11, 15))
        application.setFont(font)
        toolkit = QtToolkit(random, font.pixelSize())
        is_menu = picture.name.startswith("menu")
        form = _menu(random) if is_menu else toolkit.form
        if not is_menu:
            form.setFixedSize(*Layout(random, toolkit).lay_out())
        form.show()
        application.setActiveWindow(form)
        form.setFocus()
        for widget, made in toolkit.made.items():
            if "focused" in widget.states:
                made.setFocus()
        application.processEvents()
        form.grab().save(str(picture), quality=85)
        controls = [control for widget, made in toolkit.made.items() for control in toolkit.truth(widget, made)]
        save_truth(picture, _menu_items(form) if is_menu else controls, toolkit.em, float(scale))
        form.close()
