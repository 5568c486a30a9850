"""Forms drawn by Wine's Win32 controls, classic or themed, with the truth from those controls."""

import os
import subprocess
import tempfile
from pathlib import Path
from random import Random

from PIL import Image

from .. import materials
from ..canvas import Box
from .layout import Layout
from .widgets import ROLES, Control, Size, Widget, control_of, inside, item, save_truth

STATE_LETTERS = {"disabled": "d", "focused": "f", "default": "D", "on": "o", "mixed": "m", "password": "p"}
STATE_LETTERS |= {"right": "r", "editable": "e"}
FONTS = ["Tahoma", "MS Sans Serif", "Liberation Sans", "Open Sans"]
# Only a program that asks for version 6 of the common controls is themed.
MANIFEST = """<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"><dependency><dependentAssembly>
<assemblyIdentity type="win32" name="Microsoft.Windows.Common-Controls" version="6.0.0.0" processorArchitecture="*"
publicKeyToken="6595b64144ccf1df" language="*"/></dependentAssembly></dependency></assembly>"""
MARK = 13


class Win32:
    kinds = frozenset([*ROLES, "label", "group", "tabs", "list", "tree", "table", "progress"]) - {"spin"}

    def __init__(self, random: Random) -> None:
        self.random = random
        self.em = random.choice([11, 11, 12, 13, 14, 16])
        self.boxes: dict[Widget, Box] = {}

    def add(self, widget: Widget) -> Size:
        self.boxes[widget] = Box(0, 0, 0, 0)
        if "placeholder" in widget.states:
            widget.states.remove("placeholder")
        if widget.kind == "area":
            widget.text = widget.text.replace("\n", " ")
        if widget.kind == "tree":
            shapes = [self.random.choice("  +-") for _ in widget.rows]
            # An open branch has one child.
            shapes = [" " if "-" in shapes[index - 1 : index] else shape for index, shape in enumerate(shapes[:-1])] + [
                " "
            ]
            widget.items = [shape + cells[0] for shape, cells in zip(shapes, widget.rows, strict=True)]
        text = round(0.64 * self.em * len(widget.text)) + 4
        line = round(1.4 * self.em)
        sizes = {
            "label": (text, line),
            "group": (text + 2 * self.em, line + 4),
            "check": (text + MARK + 6, line),
            "radio": (text + MARK + 6, line),
            "button": (max(widget.width, text + self.em), 2 * self.em + 1),
            "tabs": (sum(len(title) + 4 for title in widget.items) * 2 * self.em // 3, 2 * self.em),
        }
        return sizes.get(widget.kind, (widget.width, widget.height or round(1.2 * self.em) + 8))

    def place(self, widget: Widget, box: Box) -> None:
        self.boxes[widget] = box

    def line(self, widget: Widget, box: Box) -> list[object]:
        letters = "".join(letter for state, letter in STATE_LETTERS.items() if state in widget.states)
        texts = widget.items or [widget.text]
        if widget.kind in ("list", "table"):
            texts = [str(len(texts)), *texts, *(cell for cells in widget.rows for cell in cells)]
        letters += self.random.choice(["", "g"])
        return [widget.kind, box.left, box.top, box.width, box.height, letters, widget.chosen, *texts]


def _truth(widget: Widget, box: Box, reported: list[str]) -> list[Control]:
    if widget.kind in ("check", "radio"):
        box = Box(0, 0, MARK, MARK).moved(box.left, box.middle[1] - MARK // 2)
    if widget.kind in ROLES:
        return [control_of(widget, box)]
    controls = []
    for part, *numbers in map(str.split, reported):
        *edges, index = map(int, numbers)
        place = Box(*edges)
        if part == "header":
            controls.append(Control(part, place, widget.items[index]))
        elif part == "tab":
            controls.append(item(part, place, widget.items[index], index == widget.chosen))
        else:
            role = "tree_item" if widget.kind == "tree" else "list_item"
            controls.append(item(role, place, widget.rows[index][0], index == widget.chosen))
            if widget.kind == "tree" and (shape := widget.items[index][0]) != " ":
                expander = Box(place.left - 18, place.top, place.left - 4, place.bottom)
                controls.append(Control("expander", expander, states={"on": shape == "-"}))
    is_scrolled = any(control.box.bottom > box.bottom for control in controls)
    bar = [Control("scroll_bar", Box(box.right - 19, box.top + 2, box.right - 2, box.bottom - 2))] * is_scrolled
    return inside(controls, box.grown(-2, -2)) + bar


def make(random: Random, look: str, pictures: list[Path]) -> None:
    """The look is `classic` or `themed`."""
    forms = [Win32(random) for _ in pictures]
    lines: list[list[object]] = []
    for picture, form in zip(pictures, forms, strict=True):
        lines.append(["form", 0, 0, *Layout(random, form).lay_out(), "", form.em, random.choice(FONTS)])
        lines += [form.line(widget, box) for widget, box in form.boxes.items()]
        lines.append(["save", 0, 0, 0, 0, "", 0, f"{picture.stem}.dib"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(__file__).with_suffix(".c")
        subprocess.run(
            ["x86_64-w64-mingw32-gcc", source, "-lcomctl32", "-lgdi32", "-o", folder / "forms.exe"], check=True
        )
        if look == "themed":
            (folder / "forms.exe.manifest").write_text(MANIFEST)
        wine = {"WINEPREFIX": str(materials.CACHE / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
        script = "".join("\t".join(map(str, line)) + "\n" for line in lines)
        printed = subprocess.check_output(
            ["wine", "forms.exe"], input=script, text=True, cwd=folder, env=os.environ | wine
        )
        answers = iter(printed.split("done\n"))
        for picture, form in zip(pictures, forms, strict=True):
            next(answers)
            truths = [_truth(widget, box, next(answers).splitlines()) for widget, box in form.boxes.items()]
            next(answers)
            Image.open(folder / f"{picture.stem}.dib").convert("RGB").save(picture, compress_level=1)
            save_truth(picture, [control for truth in truths for control in truth], form.em)
