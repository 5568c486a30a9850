"""Puts forms into windows, and those on a desktop."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from ..canvas import Box, Canvas, any_colour, any_grey, colour, paper_colour
from ..pens import Floats
from . import texts
from .looks import BLACK, WHITE, Look, ink_on
from .panes import draw_menu
from .parts import CROSS, MINUS, Parts
from .shapes import Face, arrow, draw_strokes, mixed, square
from .widgets import Control, load_truth

FRAME = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)]


@dataclass
class Layer:
    """A window, with the controls that lie in it."""

    box: Box
    controls: list[Control]


class Screen:
    """A part of a desktop. It takes its title bars from a look."""

    def __init__(self, random: Random, look: Look, width: int, height: int) -> None:
        self.random = random
        self.canvas = Canvas(width, height)
        self.parts = Parts(look, self.canvas)
        self.layers: list[Layer] = []

    def desktop(self) -> None:
        """Wallpaper or a plain page, with texts that belong to no control."""
        random = self.random
        paper = paper_colour(random)
        if random.random() < 0.3:
            self.canvas.wallpaper(random, paper)
        else:
            self.canvas.fill(self.canvas.bounds, paper)
        left = random.randint(-40, 60)
        top = random.randint(-10, 40)
        pitch = self.parts.look.ems(1.15, 2)
        for row in range(random.choice([0, 3, 12])):
            text = " ".join(texts.caption(random) for _ in range(random.randint(1, 5)))
            self.parts.text(
                text, Box(left, top, self.canvas.bounds.right, top + pitch).moved(0, row * pitch), ink_on(paper)
            )

    def window(self, picture: Path, is_in_focus: bool) -> None:
        """With `is_in_focus`, the part mostly shows this window. Otherwise it may lie anywhere."""
        controls, _ = load_truth(picture)
        with Image.open(picture) as opened:
            width, height = opened.size
            view = self.canvas.bounds
            if is_in_focus:
                left = self.random.randint(*sorted([view.right - width - 20, 20]))
                top = self.random.randint(*sorted([view.bottom - height - 10, 55]))
            else:
                left = self.random.randint(30 - width, view.right - 30)
                top = self.random.randint(30 - height, view.bottom)
            client = Box(left, top, left + width, top + height)
            shown = (max(-left, 0), max(-top, 0), min(width, view.right - left), min(height, view.bottom - top))
            pixels = np.asarray(opened.crop(shown).convert("RGB"), np.float32)
            paper = np.asarray(opened.convert("RGB").getpixel((width - 2, height - 2)), np.float32)
        layer = Layer(client, [replace(control, box=control.box.moved(left, top)) for control in controls])
        if picture.name.startswith("form") and self.random.random() < 0.85:
            self._decorate(layer, paper)
        self.canvas.view(client)[:] = pixels
        self.layers.append(layer)

    def open_a_drop_down(self) -> None:
        """Puts a list under one of the top window's drop-downs, if one is in view."""
        view = self.canvas.bounds
        boxes = [control.box for control in self.layers[-1].controls if control.role == "combo_box"]
        shown = [box for box in boxes if 0 < box.right < view.right and 0 < box.top < view.bottom - 2 * box.height]
        if not shown:
            return
        box = self.random.choice(shown)
        entries = [texts.caption(self.random) for _ in range(self.random.randint(2, 8))]
        parts = draw_menu(self.parts.look, entries, box.width)
        place = parts.canvas.bounds.moved(box.left, box.bottom)
        self.canvas.blend(place.left, place.top, np.ones_like(parts.canvas.pixels), parts.canvas.pixels)
        controls = [replace(control, box=control.box.moved(place.left, place.top)) for control in parts.controls]
        self.layers.append(Layer(place, controls))

    def _decorate(self, layer: Layer, paper: Floats) -> None:
        random = self.random
        look = self.parts.look
        client = layer.box
        edge = random.choice([1, 1, 1, 2, 4, 7])
        bar = Box(client.left, client.top - look.ems(1.5, 2.9), client.right, client.top)
        layer.box = replace(client, top=bar.top).grown(edge, edge)
        for reach in range(random.choice([0, 0, 4, 10]), 0, -2):
            self.canvas.view(layer.box.grown(reach, reach).moved(0, 2))[:] *= 0.94
        blues = [colour(10, 36, 106), colour(0, 84, 227), colour(185, 209, 234), look.accent, any_colour(random)]
        fill = random.choice(
            [WHITE, paper, paper, any_grey(random, 190, 250), any_grey(random, 20, 140), random.choice(blues)]
        )
        frame = random.choice([fill, paper])
        # Most of a window can lie outside the view.
        near = layer.box.clipped_to(self.canvas.bounds.grown(20, 20))
        self.parts.face(near, Face(frame, frame, mixed(frame, ink_on(frame), random.uniform(0.2, 0.7)), look.radius))
        slope = random.choice([0, 0, 0.08, 0.25])
        self.canvas.gradient(bar, mixed(fill, WHITE, slope), mixed(fill, BLACK, slope / 3), random.random() < 0.7)
        paint = mixed(ink_on(fill), fill, random.choice([0, 0, 0.2, 0.45]))
        left = bar.left + look.ems(0.2, 0.9)
        if random.random() < 0.6:
            side = min(bar.height - 2, round(16 * look.scale))
            self.parts.icon(square(left + side // 2, bar.middle[1], side), paint)
            left += side + look.ems(0.3, 0.7)
        right = self._buttons(bar, paint)
        title = random.choice([texts.caption(random), f"{texts.word(random)} - {texts.caption(random)}"])
        pen = random.choice([look.pen, look.bold_pen])
        written = self.parts.text(title, replace(bar, left=left, right=right), paint, random.choice([0, 0.5]), pen)
        layer.controls.append(Control("title_bar", replace(bar, left=written.left - 6, right=written.right + 6), title))

    def _buttons(self, bar: Box, paint: Floats) -> int:
        """Draws those of a title bar, and gives their left edge."""
        look = self.parts.look
        width = look.ems(1.4, 3.8)
        is_framed = width < 2.2 * look.em and self.random.random() < 0.5
        signs = [CROSS, [FRAME], [MINUS], [arrow("up")]][: self.random.randint(1, 4)]
        for number, strokes in enumerate(signs, 1):
            box = Box(bar.right - number * width, bar.top + 2, bar.right - (number - 1) * width - 2, bar.bottom - 2)
            if is_framed:
                red = colour(200, 70, 60)
                self.parts.face(box, Face(red, red, BLACK, 3) if number == 1 and look.is_smooth else look.button(set()))
            weight = self.random.choice([1, 1, 2])
            draw_strokes(
                self.canvas, square(*box.middle, round(0.75 * look.em)), strokes, paint, weight, look.is_smooth
            )
        return bar.right - len(signs) * width
