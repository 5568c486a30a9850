"""Pieces of screens whose truth is known: rows of labels, buttons, fields, table cells and icons."""

import io
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import fonts, icons, phrases
from .canvas import Box, Canvas, ink_colour, paper_colour, shade_of
from .labels import Label
from .pens import Floats, Pen

WIDTH = 320
HEIGHT = 128
# Texts are separate lines if they are this many spaces apart, and at least the height of a capital.
SPACES_APART = 2.2


@dataclass(frozen=True)
class Line:
    """A line of text, or with an empty text the place of an icon."""

    text: str
    left: float
    right: float
    # The lower edge of the row that letters stand on.
    baseline: float
    capital_height: float

    def scaled(self, factor: float) -> "Line":
        sizes = (self.left, self.right, self.baseline, self.capital_height)
        return Line(self.text, *(size * factor for size in sizes))


@dataclass(frozen=True)
class Scene:
    pixels: NDArray[np.uint8]
    lines: list[Line]

    def shows_whole(self, line: Line) -> bool:
        """Whether the line lies in the picture, with its accents and descenders."""
        height, width, _ = self.pixels.shape
        top = line.baseline - 1.3 * line.capital_height
        bottom = line.baseline + 0.35 * line.capital_height
        return bool(top >= 0 and bottom <= height and line.right <= width)


class Painter:
    """Draws one scene from the top row down, and each row from the left."""

    def __init__(self, random: Random, pens: list[Pen], width: int, height: int) -> None:
        self.random = random
        self.pens = pens
        self.canvas = Canvas(width, height)
        self.lines: list[Line] = []
        self.paper = paper_colour(random)
        self.has_wallpaper = random.random() < 0.08

    def paint(self) -> None:
        random = self.random
        if self.has_wallpaper:
            self.canvas.wallpaper(random, self.paper)
        else:
            self._background(self.canvas.bounds, self.paper)
        for _ in range(random.choice([0, 0, 1, 3])):
            self._panel()
        share_of_rows = random.choice([1, 1, 0.9, 0.5])
        is_tight = random.random() < 0.3
        top = random.randint(-8, 10)
        while top < self.canvas.bounds.bottom:
            pen = random.choices(self.pens, [4] + [1] * (len(self.pens) - 1))[0]
            pitch = round(pen.capital_height * (random.uniform(1.45, 1.8) if is_tight else random.uniform(1.7, 3.2)))
            row = Box(0, top, self.canvas.bounds.right, top + pitch)
            if random.random() < share_of_rows:
                self._row(pen, row)
            else:
                self._row_without_text(pen, row)
            top += pitch

    def _panel(self) -> None:
        """A faint change of the background, which rows may cross."""
        left, right = sorted(self.random.sample(range(self.canvas.bounds.right), 2))
        top, bottom = sorted(self.random.sample(range(self.canvas.bounds.bottom), 2))
        self.canvas.fill(Box(left, top, right, bottom), shade_of(self.random, self.paper, 18))

    def _row_without_text(self, pen: Pen, row: Box) -> None:
        """Empty fields, separators and the icons of a tool bar."""
        random = self.random
        x = random.randint(0, 100)
        while x < row.right:
            (kind,) = random.choices(["field", "separator", "icon", "space"], [2, 2, 5, 1])
            width = random.choice([1, 2, random.randint(4, 120)])
            if kind == "field":
                field = Box(x, row.top + 2, x + width, row.bottom - 1)
                self._background(field, paper_colour(random))
                self.canvas.frame(field, self._line_colour(self.paper), step=random.choice([1, 1, 1, 2]))
            elif kind == "separator":
                y = (row.top + row.bottom) // 2
                self.canvas.frame(Box(x, y, x + 12 + width, y + 1), self._line_colour(self.paper), random.randint(1, 3))
                width += 12
            elif kind == "icon":
                width = self._icon(pen, replace(row, left=x), self.paper, ink_colour(random, self.paper)) - x
            x += width + random.randint(3, 14)

    def _background(self, box: Box, paper: Floats) -> None:
        if self.random.random() < 0.2:
            ends = (shade_of(self.random, paper, 28), shade_of(self.random, paper, 28))
            self.canvas.gradient(box, *ends, is_vertical=self.random.random() < 0.7)
        else:
            self.canvas.fill(box, paper)

    def _line_colour(self, paper: Floats) -> Floats:
        return shade_of(self.random, paper, 70) if self.random.random() < 0.7 else ink_colour(self.random, paper)

    def _row(self, pen: Pen, row: Box) -> None:
        random = self.random
        paper = self.paper
        has_room = row.bottom - row.top >= 1.65 * pen.capital_height
        if has_room and random.random() < 0.25 and not self.has_wallpaper:
            paper = shade_of(random, paper, 20) if random.random() < 0.5 else paper_colour(random)
            self._background(row, paper)
        is_table = has_room and random.random() < 0.25
        rule = self._line_colour(paper)
        if is_table or (has_room and random.random() < 0.1):
            self.canvas.fill(replace(row, bottom=row.top + 1), rule)

        ink = ink_colour(random, paper)
        x = random.randint(2, 40)
        while x < row.right - 2 * pen.capital_height:
            if random.random() < 0.15:
                ink = ink_colour(random, paper)
            if random.random() < 0.2:
                x = self._icon(pen, replace(row, left=x), paper, ink) + random.randint(2, pen.capital_height + 2)
                if random.random() < 0.35:
                    continue
            x = self._text(pen, replace(row, left=x), paper, ink)
            if is_table:
                x += random.choice([2, 3, 4, 6, random.randint(2, 50)])
                self.canvas.fill(replace(row, left=x, right=x + 1), rule)
                x += random.randint(3, 8)
            elif random.random() < 0.1:
                x = self._icon(pen, replace(row, left=x + random.randint(3, 12)), paper, ink) + pen.capital_height
            else:
                least_gap = max(SPACES_APART * pen.space_width, pen.capital_height)
                x += round(least_gap + pen.capital_height * random.choice([0, 1, 5]) * random.random())

    def _baseline(self, pen: Pen, row: Box) -> int:
        return (row.top + row.bottom + pen.capital_height) // 2

    def _icon(self, pen: Pen, row: Box, paper: Floats, ink: Floats) -> int:
        """Gives the column at which it ends."""
        side = min(row.bottom - row.top, round(pen.capital_height * self.random.uniform(1.4, 2.6)))
        top = (row.top + row.bottom - side) // 2
        icons.draw(self.random, self.canvas, Box(row.left, top, row.left + side, top + side), paper, ink)
        self.lines.append(Line("", row.left, row.left + side, self._baseline(pen, row), pen.capital_height))
        return row.left + side

    def _words(self, pen: Pen) -> tuple[Pen, str]:
        if self.random.random() < 0.03 and 11 <= pen.size <= 30:
            package, name, codes = self.random.choice(fonts.OTHER_SCRIPTS)
            font = fonts.path_of(package, name)
            characters = map(chr, self.random.choices(codes, k=self.random.randint(2, 8)))
            return replace(pen, font=font), "".join(filter(fonts.characters_of(font).__contains__, characters))
        return pen, phrases.choose(self.random, fonts.characters_of(pen.font))

    def _text(self, pen: Pen, row: Box, paper: Floats, ink: Floats) -> int:
        """Draws a label, which may be that of a button or a field. Gives the column at which it ends."""
        random = self.random
        has_frame = row.bottom - row.top >= 2 * pen.capital_height and random.random() < 0.25
        left = row.left + (random.randint(2, 12) if has_frame else 0)
        writer, text = self._words(pen)
        text = writer.fit(text, row.right - left - 2)
        writing = writer.write(text)
        if writing is None:
            return row.left
        label = Label(writing, left, self._baseline(pen, row), pen.capital_height)
        right = label.right
        if has_frame:
            right += random.choice([left - row.left, random.randint(2, 50)])
            frame = Box(row.left, row.top + 1, right, row.bottom)
            border = self._line_colour(paper)
            paper = shade_of(random, paper, 30) if random.random() < 0.5 else paper_colour(random)
            ink = ink_colour(random, paper)
            self._background(frame, paper)
            self.canvas.frame(frame, border)
        label.draw(random, self.canvas, paper, ink, has_shadow=self.has_wallpaper and random.random() < 0.7)
        self.lines.append(Line(text, label.left, label.right, label.baseline, pen.capital_height))
        return right


def _through_a_codec(random: Random, picture: Image.Image) -> NDArray[np.uint8]:
    kind = random.random()
    if kind < 0.12:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=random.randint(50, 95), subsampling=random.choice([0, 2]))
        return np.asarray(Image.open(file))
    # 16-bit colour keeps five, six and five bits.
    kept_bits = [0xF8, 0xFC, 0xF8] if kind < 0.2 else [0xFF] * 3
    return np.asarray(np.asarray(picture) & kept_bits, np.uint8)


def choose_pens(random: Random, families: list[fonts.Family]) -> list[Pen]:
    return [Pen.choose(random, fonts.choose(random, families)) for _ in range(3)]


def draw(random: Random, pens: list[Pen]) -> Scene:
    # Windows stretches the picture of a program that knows nothing of scaling.
    stretch = random.choices([1, 1.25, 1.5, 2], [92, 4, 3, 1])[0]
    painter = Painter(random, pens, round(WIDTH / stretch), round(HEIGHT / stretch))
    painter.paint()
    picture = Image.fromarray(painter.canvas.pixels.round().astype(np.uint8))
    picture = picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    return Scene(_through_a_codec(random, picture), [line.scaled(stretch) for line in painter.lines])
