"""Pieces of screens whose truth is known, as they reach a client."""

import io
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import fonts
from .painter import Line, Painter, Phrase
from .pens import Pen

WIDTH = 320
HEIGHT = 128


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


def through_a_codec(random: Random, picture: Image.Image) -> NDArray[np.uint8]:
    kind = random.random()
    if kind < 0.1:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=random.randint(50, 95), subsampling=random.choice([0, 2]))
        return np.asarray(Image.open(file))
    if kind < 0.18:
        # 16-bit colour keeps five, six and five bits.
        return np.asarray(np.asarray(picture) & [0xF8, 0xFC, 0xF8], np.uint8)
    return np.asarray(picture)


def choose_pens(random: Random, families: list[fonts.Family]) -> list[Pen]:
    return [Pen.choose(random, fonts.choose(random, families)) for _ in range(3)]


def draw(random: Random, pens: list[Pen], phrase: Phrase | None = None) -> Scene:
    """With `phrase`, all its texts come from that."""
    # Windows stretches the picture of a program that knows nothing of scaling.
    stretch = random.choices([1, 1.25, 1.5, 2], [90, 4, 4, 2])[0]
    painter = Painter(random, pens, round(WIDTH / stretch), round(HEIGHT / stretch), phrase)
    painter.paint()
    picture = Image.fromarray(painter.canvas.pixels.round().astype(np.uint8))
    smoothing = random.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC])
    picture = picture.resize((WIDTH, HEIGHT), smoothing)
    return Scene(through_a_codec(random, picture), [line.scaled(stretch) for line in painter.lines])
