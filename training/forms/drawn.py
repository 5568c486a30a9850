"""A toolkit that draws its widgets itself, in a made-up look."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from ..canvas import Box, Canvas, any_colour
from ..pens import Floats
from . import texts
from .layout import Layout
from .looks import WHITE, Look
from .panes import draw_menu, draw_pane
from .parts import CROSS, Parts
from .shapes import Face, draw_strokes, mixed, square
from .widgets import ROLES, Control, Size, Widget, control_of, item, save_truth

PANES = ("list", "tree", "table")
BARS = ("menubar", "toolbar", "tabs")
# What only looks like a control.
ORNAMENTS = ("label", "group", "progress", "slider", "separator", "picture", "banner", "leader")


class Drawn:
    kinds = frozenset([*ROLES, *PANES, *BARS, *ORNAMENTS])

    def __init__(self, look: Look) -> None:
        self.look = look
        self.em = look.em
        self.boxes: dict[Widget, Box] = {}
        self.parts = Parts(look, Canvas(1, 1))

    def _width_of(self, text: str) -> int:
        writing = self.look.pen.write(self.look.random, text)
        return len(writing.ink) + 2 if writing else 0

    def add(self, widget: Widget) -> Size:
        look = self.look
        self.boxes[widget] = Box(0, 0, 0, 0)
        text = self._width_of(widget.text)
        line = round(1.35 * self.em)
        match widget.kind:
            case "label":
                return round(text * (1.2 if "bold" in widget.states else 1)), line
            case "group":
                return text + 3 * self.em, line + self.em // 3
            case "check" | "radio":
                return look.mark + self.em // 2 + text, max(line, look.mark + 2)
            case "button":
                needed = text + round(self.em * look.number("button room", 0.6, 2.5)) + line * ("icon" in widget.states)
                return max(widget.width, needed), round(look.height * look.number("button height", 1, 1.25))
            case "menubar" | "toolbar" | "tabs":
                return sum(self._width_of(title) + 3 * self.em for title in widget.items), max(look.height, line + 6)
            case "banner":
                return 20 * self.em, look.ems(1.6, 3)
            case "progress" | "slider" | "separator":
                return widget.width, line
            case "picture":
                side = look.ems(1.2, 3.5) if look.random.random() < 0.9 else look.ems(3.5, 9)
                return side, side
        return widget.width, widget.height or look.height

    def place(self, widget: Widget, box: Box) -> None:
        self.boxes[widget] = box

    def draw(self, size: Size) -> Parts:
        self.parts = Parts(self.look, Canvas(*size))
        self.parts.canvas.fill(self.parts.canvas.bounds, self.look.paper)
        if not self.look.is_classic and self.look.has("shaded ends", 0.25):
            self._shade_an_end()
        for widget, box in self.boxes.items():
            if widget.kind in PANES:
                draw_pane(self.parts, widget, box)
            elif control_box := getattr(self, f"_{widget.kind}")(widget, box):
                self.parts.controls.append(control_of(widget, control_box))
        return self.parts

    def _shade_an_end(self) -> None:
        """A side panel, or the band under a dialog's buttons."""
        look = self.look
        whole = self.parts.canvas.bounds
        panel = replace(whole, right=round(whole.width * look.random.uniform(0.2, 0.5)))
        band = replace(whole, top=whole.bottom - look.ems(3, 4.5))
        fill = mixed(
            look.paper, look.random.choice([look.ink, any_colour(look.random)]), look.random.uniform(0.03, 0.12)
        )
        self.parts.canvas.fill(look.random.choice([panel, band]), fill)

    def _label(self, widget: Widget, box: Box) -> None:
        pen = self.look.bold_pen if "bold" in widget.states else None
        self.parts.text(widget.text, box, self.look.text_on(self.look.paper, widget.states), pen=pen)

    def _group(self, widget: Widget, box: Box) -> None:
        look = self.look
        title = Box(box.left + self.em // 2, box.top, box.right, box.top + round(1.35 * self.em))
        if look.has("banded groups", 0.3):
            border = mixed(look.shade(0.2), look.accent, look.number("group border", 0, 0.3))
            self.parts.canvas.frame(box, border)
            self._band(replace(title, left=box.left), border if look.has("framed bands", 0.7) else None)
        elif look.has("framed groups", 0.7):
            self.parts.face(
                replace(box, top=title.middle[1]), Face(look.paper, look.paper, look.shade(0.2), look.radius)
            )
            self.parts.canvas.fill(
                replace(title, right=title.left + self._width_of(widget.text)).grown(3, 0), look.paper
            )
        paint = look.accent if look.has("coloured groups", 0.2) else look.ink
        self.parts.text(widget.text, title, paint, pen=None if look.has("framed groups", 0.7) else look.bold_pen)

    def _band(self, box: Box, border: Floats | None) -> None:
        look = self.look
        fill = mixed(look.paper, look.accent, look.number("band", 0.08, 0.3))
        self.parts.face(box, Face(mixed(fill, look.paper, look.number("band slope")), fill, border))

    def _banner(self, widget: Widget, box: Box) -> None:
        """The headline of a page."""
        look = self.look
        self._band(box, look.random.choice([None, look.border]))
        pen = replace(look.bold_pen, size=look.ems(1, 1.4))
        self.parts.text(" ".join(widget.items[:2]), box.grown(-self.em, 0), look.ink, pen=pen)

    def _leader(self, _widget: Widget, box: Box) -> None:
        self.parts.canvas.fill(box, self.look.shade(self.look.number("leader", 0.08, 0.3)))

    def _button(self, widget: Widget, box: Box) -> Box:
        face = self.look.button(widget.states)
        self.parts.face(box, face)
        paint = self.look.text_on(face.top, widget.states)
        side = min(box.height - 4, round(1.25 * self.em)) * ("icon" in widget.states)
        written = self.parts.text(widget.text, replace(box, left=box.left + side), paint, 0.5)
        if side:
            self.parts.icon(square(written.left - side // 2 - 3, box.middle[1], side), paint)
        if "focused" in widget.states:
            self.parts.canvas.frame(box.grown(-4, -4), self.look.ink, 2)
        return box

    def _value(self, widget: Widget, box: Box) -> None:
        """The text of a field, with its selection or its caret."""
        look = self.look
        text = "•" * len(widget.text) if "password" in widget.states else widget.text
        if "password" in widget.states and look.has("stars", 0.3):
            text = "*" * len(text)
        paint = look.shade(look.number("hint", 0.35, 0.58)) if "placeholder" in widget.states else None
        paint = look.text_on(look.base, widget.states) if paint is None else paint
        inner = box.grown(-look.padding - 2, 0)
        alignment = float("right" in widget.states)
        written = self.parts.text(text, inner, paint, alignment)
        if "focused" not in widget.states:
            return
        top = box.middle[1] - round(0.6 * self.em)
        bottom = box.middle[1] + round(0.6 * self.em)
        has_text = bool(text) and "placeholder" not in widget.states
        if has_text and look.random.random() < 0.5:
            self.parts.canvas.fill(Box(written.left - 1, top, written.right + 1, bottom), look.selection)
            self.parts.text(text, inner, look.text_on(look.selection, set()), alignment)
        elif look.random.random() < 0.6:
            left = written.right + 1 if has_text else inner.left
            self.parts.canvas.fill(Box(left, top, left + 1, bottom), look.ink)

    def _end_buttons(self, widget: Widget, box: Box) -> Box:
        """Draws those that choose or clear a value, as in 1C, and gives the room that they leave."""
        look = self.look
        paint = mixed(look.text_on(look.base, widget.states), look.base, look.number("end buttons", 0, 0.4))
        width = round(self.em * look.number("end button", 1.1, 1.7))
        room = box.width - self._width_of(widget.text) - self.em
        for sign in look.random.sample(["dots", "dots", "cross", "icon"], look.random.choice([1, 1, 2])):
            room -= width
            if room < 0:
                break
            end = replace(box, left=box.right - width)
            if look.has("raised end buttons", 0.3):
                self.parts.face(end.grown(-1, -1), replace(look.button(widget.states & {"disabled"}), radius=0))
            else:
                border = look.field(widget.states).border
                self.parts.canvas.fill(replace(end, right=end.left + 1), look.border if border is None else border)
            if sign == "dots":
                self.parts.text("...", end, paint, 0.5)
            elif sign == "cross":
                draw_strokes(self.parts.canvas, square(*end.middle, look.ems(0.4, 0.7)), CROSS, paint, 1, True)
            else:
                self.parts.icon(square(*end.middle, min(self.em, box.height - 6)), paint)
            box = replace(box, right=end.left)
        return box

    def _field(self, widget: Widget, box: Box) -> Box:
        self.parts.face(box, self.look.field(widget.states))
        end = Box(box.right - box.height, box.top, box.right, box.bottom)
        share_with_icons = 0.4 if "placeholder" in widget.states else 0.08
        if self.look.has("buttons in fields", 0.25) and self.look.random.random() < 0.6:
            self._value(widget, self._end_buttons(widget, box))
        elif self.look.random.random() < share_with_icons and box.width > 10 * self.em:
            self.parts.icon(square(*end.middle, min(self.em + 2, box.height - 6)), self.look.ink)
            self._value(widget, replace(box, right=end.left))
        else:
            self._value(widget, box)
        return box

    def _area(self, widget: Widget, box: Box) -> Box:
        self.parts.face(box, self.look.field(widget.states))
        pitch = round(1.3 * self.em)
        for index, text in enumerate(widget.text.split("\n")):
            top = box.top + 3 + index * pitch
            self.parts.text(text, Box(box.left + self.look.padding + 2, top, box.right, top + pitch), self.look.ink)
        return box

    def _spin(self, widget: Widget, box: Box) -> Box:
        look = self.look
        self.parts.face(box, look.field(widget.states))
        end = Box(box.right - round(1.35 * self.em), box.top + 1, box.right - 1, box.bottom - 1)
        for half, heading in ((replace(end, bottom=end.middle[1]), "up"), (replace(end, top=end.middle[1]), "down")):
            self.parts.face(half, replace(look.button(widget.states & {"disabled"}), radius=0))
            self.parts.arrow(half, heading, look.text_on(look.paper, widget.states), 0.7)
        self._value(widget, replace(box, right=end.left))
        return replace(box, right=end.left)

    def _combo(self, widget: Widget, box: Box) -> Box:
        look = self.look
        is_like_a_field = "editable" in widget.states or look.is_classic or look.has("white drop-downs", 0.35)
        self.parts.face(box, look.field(widget.states) if is_like_a_field else look.button(widget.states))
        end = Box(box.right - round(look.em * look.number("drop-down", 1.4, 2)), box.top, box.right, box.bottom)
        if look.is_classic or (is_like_a_field and look.has("arrow buttons", 0.45)):
            inset = 2 if look.is_classic else int(look.number("arrow inset", 0, 3))
            is_lit = "focused" in widget.states and look.has("lit arrow buttons", 0.5)
            button = look.button({"hovered"} if is_lit else widget.states & {"disabled"})
            self.parts.face(end.grown(-inset, -inset), button)
        self.parts.arrow(end, "down", look.text_on(look.paper, widget.states))
        shown = widget if is_like_a_field else replace(widget, states=widget.states - {"focused"})
        left = box.left
        if (
            "editable" not in widget.states
            and box.width > (0.62 * len(widget.text) + 5) * self.em
            and look.random.random() < 0.25
        ):
            icon = square(left + look.padding + self.em // 2 + 3, box.middle[1], min(self.em + 2, box.height - 5))
            if look.random.random() < 0.5:
                self.parts.icon(icon, look.ink)
            else:
                swatch = look.random.choice([WHITE, look.ink, look.accent, look.grey])
                self.parts.face(icon, Face(swatch, swatch, look.ink))
            left = icon.right
        self._value(shown, replace(box, left=left, right=end.left))
        return box

    def _check(self, widget: Widget, box: Box) -> Box:
        look = self.look
        mark = square(box.left + look.mark // 2, box.middle[1], look.mark)
        self.parts.choice(mark, widget.kind == "radio", widget.states)
        beside = replace(box, left=mark.right + round(self.em * look.number("beside marks", 0.2, 0.5)))
        written = self.parts.text(widget.text, beside, look.text_on(look.paper, widget.states))
        if "focused" in widget.states and look.has("rings around marks", 0.2):
            self.parts.canvas.frame(mark.grown(3, 3), any_colour(look.random))
        elif "focused" in widget.states and widget.text:
            self.parts.canvas.frame(written.grown(2, 1), look.ink, 2)
        return mark

    _radio = _check

    def _cells(self, widget: Widget, box: Box, room: int) -> list[Box]:
        """The places of a bar's items."""
        cells = []
        left = box.left + 2
        for title in widget.items:
            right = left + self._width_of(title) + room
            cells.append(Box(left, box.top, right, box.top + max(self.look.height, round(1.35 * self.em) + 6)))
            left = right
        return cells

    def _menubar(self, widget: Widget, box: Box) -> None:
        look = self.look
        fill = look.base if look.has("white menus", 0.4) else look.paper
        if look.has("shaded menus", 0.3):
            fill = look.shade(look.number("menu bar", 0.03, 0.12))
        self.parts.canvas.fill(box, fill)
        if look.has("ruled menus", 0.5):
            self.parts.canvas.fill(replace(box, top=box.bottom - look.line), look.shade(look.number("menu", 0.05, 0.3)))
        for title, cell in zip(widget.items, self._cells(widget, box, look.ems(0.8, 2)), strict=True):
            self.parts.text(title, cell, look.ink, 0.5)
            self.parts.controls.append(Control("menu_item", cell, title, states={"disabled": False}))

    def _flat_buttons(self, widget: Widget, box: Box) -> None:
        side = self.look.random.choice([0, self.em + 3])
        if self.look.random.random() < 0.4:
            self.parts.canvas.fill(box, mixed(self.look.paper, self.look.accent, self.look.random.uniform(0.03, 0.12)))
        for title, cell in zip(widget.items, self._cells(widget, box, side + self.look.ems(0.8, 1.6)), strict=True):
            states = {"disabled"} if self.look.random.random() < 0.4 else set()
            paint = self.look.text_on(self.look.paper, states)
            written = self.parts.text(title, replace(cell, left=cell.left + side), paint, 0.5)
            if side:
                self.parts.icon(square(written.left - side // 2 - 3, cell.middle[1], side), paint)
            if self.look.random.random() < 0.25:
                self.parts.arrow(replace(cell, left=written.right + 2), "down", paint, 0.8)
            self.parts.controls.append(Control("button", cell, title, states={"disabled": bool(states)}))

    def _toolbar(self, widget: Widget, box: Box) -> None:
        if self.look.random.random() < 0.35:
            self._flat_buttons(widget, box)
            return
        side = min(box.height - 4, round(self.look.scale * self.look.random.choice([16, 16, 24])))
        for left in range(box.left + side, box.right - side, side + self.look.ems(0.5, 1)):
            icon = square(left, box.middle[1], side)
            self.parts.icon(icon, self.look.ink)
            self.parts.controls.append(Control("image", icon))
        self.parts.canvas.fill(replace(box, top=box.bottom - 1), self.look.shade(0.15))

    def _tabs(self, widget: Widget, box: Box) -> None:
        look = self.look
        cells = self._cells(widget, box, look.ems(0.9, 2.8))
        if look.random.random() < 0.25:
            # Where there are several rows of tabs, each is stretched to the page's width.
            edges = [box.left + 2 + (box.width - 4) * index // len(cells) for index in range(len(cells) + 1)]
            cells = [replace(cell, left=edges[index], right=edges[index + 1]) for index, cell in enumerate(cells)]
        page = replace(box, top=cells[0].bottom - 1)
        bevels = look.raised if look.is_classic else ()
        is_underlined = not look.is_classic and look.has("underlined tabs", 0.3)
        lit = (
            look.paper
            if look.is_classic
            else mixed(look.paper, WHITE, look.number("page", 0, 0.12 if look.is_dark else 1))
        )
        unlit = look.paper if look.is_classic else look.shade(look.number("tab", 0, 0.14))
        for index, (title, cell) in enumerate(zip(widget.items, cells, strict=True)):
            if not is_underlined and index != widget.chosen:
                lowered = replace(cell, top=cell.top + 2, bottom=cell.bottom + 2)
                self.parts.face(lowered, Face(unlit, unlit, look.border, look.radius, bevels=bevels))
            self.parts.controls.append(item("tab", cell, title, index == widget.chosen))
        self.parts.face(
            page, Face(look.paper, look.paper, look.shade(0.15) if is_underlined else look.border, bevels=bevels)
        )
        chosen = cells[widget.chosen]
        if is_underlined:
            self.parts.canvas.fill(replace(chosen, top=chosen.bottom - look.line - 2), look.accent)
        else:
            self.parts.face(chosen.grown(1, 0), Face(lit, lit, look.border, look.radius, bevels=bevels))
            self.parts.canvas.fill(
                replace(chosen, top=chosen.bottom - 2 - round(look.radius), bottom=chosen.bottom + 1), lit
            )
            if not look.is_classic and look.has("capped tabs", 0.2):
                self.parts.canvas.fill(replace(chosen, bottom=chosen.top + 3), look.accent)
        for index, (title, cell) in enumerate(zip(widget.items, cells, strict=True)):
            self.parts.text(title, cell.moved(0, int(index != widget.chosen)), look.ink, 0.5)

    def _progress(self, widget: Widget, box: Box) -> None:
        track = box.grown(0, -box.height // 3) if widget.kind == "slider" else box
        self.parts.face(track, Face(self.look.shade(0.1), self.look.shade(0.1), self.look.border, self.look.radius))
        done = replace(track, right=box.left + box.width * widget.chosen // 100)
        self.parts.face(done, Face(self.look.accent, self.look.accent, None, self.look.radius))
        if widget.kind == "slider":
            self.parts.face(square(done.right, box.middle[1], self.em + 2), self.look.button(set()))

    _slider = _progress

    def _picture(self, _widget: Widget, box: Box) -> None:
        if box.width > 1.8 * self.em and self.look.random.random() < 0.3:
            paint = any_colour(self.look.random)
            self.parts.face(box, Face(mixed(paint, WHITE, 0.3), paint, mixed(paint, self.look.ink, 0.3), box.width))
        else:
            self.parts.icon(box, self.look.ink)

    def _separator(self, _widget: Widget, box: Box) -> None:
        line = Box(box.left, box.middle[1], box.right, box.middle[1] + self.look.random.choice([1, 1, 2]))
        self.parts.canvas.fill(line, self.look.shade(self.look.random.uniform(0.12, 0.7)))


def make(random: Random, _look: str, pictures: list[Path]) -> None:
    for picture in pictures:
        look = Look(random)
        if picture.name.startswith("menu"):
            parts = draw_menu(look, [texts.caption(random) for _ in range(random.randint(3, 12))])
        else:
            toolkit = Drawn(look)
            parts = toolkit.draw(Layout(random, toolkit).lay_out())
        Image.fromarray(parts.canvas.pixels.clip(0, 255).round().astype(np.uint8)).save(picture, compress_level=1)
        save_truth(picture, parts.controls, look.em)
