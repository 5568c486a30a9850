"""What a form is made of, what a toolkit has to do with that, and the truth that comes out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

from ..canvas import Box

Size = tuple[int, int]
# The roles of the kinds of widget that are one control each.
ROLES = {
    "button": "button",
    "field": "edit",
    "spin": "edit",
    "area": "edit",
    "combo": "combo_box",
    "check": "check_box",
    "radio": "radio_button",
}
# The states that such a widget shows.
STATES = {
    "button": ["disabled"],
    "field": ["disabled", "focused", "password", "placeholder"],
    "spin": ["disabled", "focused", "password", "placeholder"],
    "area": ["disabled", "password", "placeholder"],
    "combo": ["disabled", "editable"],
    "check": ["disabled", "on", "mixed"],
    "radio": ["disabled", "on"],
}


@dataclass(eq=False)
class Widget:
    kind: str
    text: str = ""
    # The label that names it, if that is not its own text.
    label: str = ""
    # Without a size of its own, it takes what the toolkit gives it.
    width: int = 0
    height: int = 0
    states: set[str] = field(default_factory=set)
    # Tabs, menus, or a table's headings.
    items: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    # The index of the selected tab or row.
    chosen: int = -1


@dataclass
class Control:
    role: str
    box: Box
    name: str = ""
    value: str = ""
    # A state that is left out cannot be seen.
    states: dict[str, bool] = field(default_factory=dict)


class Toolkit(Protocol):
    """Makes one form."""

    kinds: frozenset[str]
    # The size of its font in pixels.
    em: int

    def add(self, widget: Widget) -> Size: ...

    def place(self, widget: Widget, box: Box) -> None: ...


def control_of(widget: Widget, box: Box) -> Control:
    states = {state: state in widget.states for state in STATES[widget.kind]}
    if widget.kind in ("button", "check", "radio"):
        return Control(ROLES[widget.kind], box, widget.text or widget.label, "", states)
    is_hidden = bool(widget.states & {"password", "placeholder"})
    return Control(ROLES[widget.kind], box, widget.label, "" if is_hidden else widget.text, states)


def item(role: str, box: Box, name: str, is_selected: bool) -> Control:
    return Control(role, box, name, states={"on": is_selected, "disabled": False})


def inside(controls: list[Control], view: Box) -> list[Control]:
    """Those that a scrolling pane shows for the most part, cut to it."""
    shown = []
    for control in controls:
        box = control.box
        cut = box.clipped_to(view)
        if cut.width > 4 and 3 * cut.height > 2 * box.height:
            shown.append(Control(control.role, cut, control.name, control.value, control.states))
    return shown


def save_truth(picture: Path, controls: list[Control], em: int, scale: float = 1) -> None:
    """`scale` is the picture's pixels to one of the toolkit's."""
    listed = [asdict(control) for control in controls]
    for control in listed:
        control["box"] = [round(edge * scale) for edge in control["box"].values()]
    picture.with_suffix(".json").write_text(json.dumps({"em": round(em * scale), "controls": listed}), "utf-8")


def load_truth(picture: Path) -> tuple[list[Control], int]:
    """With the size of the font."""
    stored = json.loads(picture.with_suffix(".json").read_text("utf-8"))
    return [Control(**(control | {"box": Box(*control["box"])})) for control in stored["controls"]], stored["em"]
