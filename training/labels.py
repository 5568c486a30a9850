"""Drawing one line of text, with the marks that programs put on it."""

from dataclasses import dataclass
from random import Random

import numpy as np

from .canvas import BRIGHTNESS, Box, Canvas, any_colour, colour, ink_colour
from .pens import Floats, Writing

SELECTIONS = [colour(0, 120, 215), colour(10, 36, 106), colour(51, 153, 255), colour(173, 214, 255)]
SQUIGGLES = [colour(255, 0, 0), colour(0, 0, 255), colour(0, 150, 0)]


@dataclass(frozen=True)
class Label:
    writing: Writing
    # Where the ink begins, and the row below the one that letters stand on.
    left: int
    baseline: int
    capital_height: int

    @property
    def right(self) -> int:
        return self.left + len(self.writing.ink)

    @property
    def box(self) -> Box:
        """With the room that accents and descenders take."""
        overhang = round(0.33 * self.capital_height)
        return Box(self.left, self.baseline - self.capital_height - overhang, self.right, self.baseline + overhang)

    @property
    def spans(self) -> list[tuple[float, float]]:
        origin = self.left - self.writing.ink.start
        return [(origin + left, origin + right) for left, right in self.writing.spans]

    def _edge(self, index: int) -> int:
        return self.left - self.writing.ink.start + self.writing.edges[index]

    def _write(self, canvas: Canvas, paint: Floats, shift: int = 0, columns: range | None = None) -> None:
        origin = self.left - self.writing.ink.start
        start = columns.start - origin if columns else 0
        coverage = self.writing.coverage[:, start : columns.stop - origin if columns else None]
        canvas.blend(origin + start + shift, self.baseline - self.writing.baseline + shift, coverage, paint)

    def draw(self, random: Random, canvas: Canvas, paper: Floats, ink: Floats, has_shadow: bool) -> None:
        if has_shadow or random.random() < 0.02:
            # A desktop icon's shadow, or the embossing of a disabled label.
            is_light = ink @ BRIGHTNESS > paper @ BRIGHTNESS
            self._write(canvas, colour(0, 0, 0) if is_light else colour(255, 255, 255), shift=1)
        if " " in self.writing.text and random.random() < 0.06:
            # The rest of the line has another colour, as in a code editor.
            change = self._edge(self.writing.text.index(" ")) + 1
            self._write(canvas, ink, columns=range(self.left - 1, change))
            self._write(canvas, ink_colour(random, paper), columns=range(change, self.right + 1))
        else:
            self._write(canvas, ink)

        count = len(self.writing.text)
        first = random.choice([0, random.randrange(count)])
        last = random.choice([count, count, first + 1, random.randint(first + 1, count)])
        columns = range(self._edge(first), self._edge(last))
        if random.random() < 0.09 and columns:
            self._select(random, canvas, columns)
        marks = ["none", "accelerator", "underline", "squiggle", "caret", "focus", "thumb"]
        (mark,) = random.choices(marks, [69, 12, 4, 4, 4, 5, 2])
        self._mark(random, canvas, mark, columns, ink)

    def _select(self, random: Random, canvas: Canvas, columns: range) -> None:
        # The edge of a progress bar can cross a letter.
        if random.random() < 0.2:
            columns = range(columns.start, random.randint(columns.start + 1, columns.stop))
        paper = random.choice([*SELECTIONS, any_colour(random)])
        canvas.fill(Box(columns.start, self.box.top, columns.stop, self.box.bottom), paper)
        self._write(canvas, ink_colour(random, paper), columns=columns)

    def _mark(self, random: Random, canvas: Canvas, mark: str, columns: range, ink: Floats) -> None:
        thickness = max(1, self.capital_height // 11)
        below = self.baseline + random.choice([0, 1, 1, 1]) * thickness
        index = random.choice([0, random.randrange(len(self.writing.text)), random.randrange(len(self.writing.text))])
        if mark == "accelerator" and self.writing.text[index].isalpha():
            canvas.fill(Box(self._edge(index), below, self._edge(index + 1), below + thickness), ink)
        elif mark == "underline":
            canvas.fill(Box(self._edge(0), below, self._edge(-1), below + thickness), ink)
        elif mark == "squiggle":
            wave = 1 + np.sin(np.arange(len(columns)) * random.uniform(1, 1.6))
            coverage = (1.1 - np.abs(np.arange(3)[:, None] - wave)).clip(0, 1).astype(np.float32)
            canvas.blend(columns.start, below, coverage[:, :, None], random.choice(SQUIGGLES))
        elif mark == "caret":
            x = random.choice([self._edge(-1), self._edge(-1), self._edge(0) - 1, self._edge(index)])
            canvas.fill(Box(x, self.box.top, x + thickness, self.box.bottom), ink)
        elif mark == "thumb":
            # The end of a scroll bar that lies over its pane.
            tip = random.randint(self.box.top, self.box.bottom)
            upwards = (self.baseline - 2 * self.capital_height, tip)
            top, bottom = random.choice([upwards, (tip, self.baseline + self.capital_height)])
            left = self.right + random.randint(2, 4)
            grey = canvas.view(Box(left, top, left + random.randint(2, 4), bottom))
            grey += (ink - grey) * random.uniform(0.3, 0.7)
        elif mark == "focus":
            canvas.frame(self.box.grown(random.randint(1, 4), random.randint(-1, 2)), ink, step=2)
