"""A picture to draw on, and the colours and backgrounds of screens."""

from dataclasses import dataclass
from random import Random

import numpy as np
from PIL import Image

from .pens import Floats

# The weights of red, green and blue in brightness.
BRIGHTNESS = np.array([0.3, 0.59, 0.11], np.float32)


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, x: int, y: int) -> "Box":
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def clipped_to(self, other: "Box") -> "Box":
        left = max(self.left, other.left)
        top = max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom))


def colour(red: float, green: float, blue: float) -> Floats:
    return np.array([red, green, blue], np.float32)


def any_colour(random: Random, darkest: float = 0, lightest: float = 255) -> Floats:
    return colour(*(random.uniform(darkest, lightest) for _ in range(3)))


def any_grey(random: Random, darkest: float, lightest: float) -> Floats:
    return np.full(3, random.uniform(darkest, lightest), np.float32)


def paper_colour(random: Random) -> Floats:
    light = [colour(255, 255, 255), any_grey(random, 190, 255), any_colour(random, 190, 255)]
    dark = [any_grey(random, 0, 70), any_colour(random, 0, 90), any_colour(random)]
    return random.choices(light + dark, [32, 24, 16, 13, 6, 9])[0]


def ink_colour(random: Random, paper: Floats) -> Floats:
    """Mostly black or white, and sometimes coloured or as faint as a disabled label."""
    brightness = float(paper @ BRIGHTNESS)
    strongest = np.full(3, 0 if brightness > 135 else 255, np.float32)
    kind = random.random()
    if kind < 0.45:
        return strongest
    if kind < 0.8:
        return paper + (strongest - paper) * np.float32(random.uniform(0.28, 1))
    while abs((ink := any_colour(random)) @ BRIGHTNESS - brightness) < 65:
        continue
    return ink


def shade_of(random: Random, paper: Floats, most: float) -> Floats:
    """A colour near this one, as for a stripe or a button's face."""
    shade: Floats = (paper + any_grey(random, -most, most) + any_colour(random, -most / 3, most / 3)).clip(0, 255)
    return shade


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.pixels: Floats = np.zeros((height, width, 3), np.float32)
        self.bounds = Box(0, 0, width, height)

    def view(self, box: Box) -> Floats:
        """The part of the box that is on the canvas."""
        return self.pixels[max(box.top, 0) : max(box.bottom, 0), max(box.left, 0) : max(box.right, 0)]

    def fill(self, box: Box, paint: Floats) -> None:
        self.view(box)[:] = paint

    def gradient(self, box: Box, start: Floats, end: Floats, is_vertical: bool) -> None:
        view = self.view(box)
        steps = np.linspace(start, end, view.shape[0 if is_vertical else 1])
        view[:] = steps[:, None] if is_vertical else steps

    def frame(self, box: Box, paint: Floats, step: int = 1) -> None:
        """With a step of 2 it is dotted, like a focus rectangle."""
        for y in (box.top, box.bottom - 1):
            self.view(Box(box.left, y, box.right, y + 1))[:, ::step] = paint
        for x in (box.left, box.right - 1):
            self.view(Box(x, box.top, x + 1, box.bottom))[::step] = paint

    def bevel(self, box: Box, light: Floats, dark: Floats) -> None:
        """The raised or sunken border of a classic control."""
        self.frame(box, dark)
        self.fill(Box(box.left, box.top, box.right - 1, box.top + 1), light)
        self.fill(Box(box.left, box.top, box.left + 1, box.bottom - 1), light)

    def blend(self, left: int, top: int, coverage: Floats, paint: Floats) -> None:
        """`paint` is one colour, or a picture of the coverage's size."""
        view = self.view(Box(left, top, left + coverage.shape[1], top + coverage.shape[0]))
        rows = slice(max(-top, 0), max(-top, 0) + view.shape[0])
        columns = slice(max(-left, 0), max(-left, 0) + view.shape[1])
        view += ((paint if paint.ndim == 1 else paint[rows, columns]) - view) * coverage[rows, columns]

    def wallpaper(self, random: Random, base: Floats) -> None:
        """Clouds of several sizes, and hard edges between lighter and darker parts."""
        noise = np.random.default_rng(random.getrandbits(32))
        size = (self.bounds.right, self.bounds.bottom)

        def clouds(grain: int) -> Floats:
            coarse = noise.integers(0, 256, (size[1] // grain + 2, size[0] // grain + 2, 3), np.uint8)
            smooth = np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC), np.float32)
            return smooth / np.float32(128) - np.float32(1)

        self.pixels[:] = base + clouds(90) * random.uniform(5, 45)
        for grain in (20, 6, 2):
            self.pixels += clouds(grain)[:, :, :1] * random.uniform(0, 14)
        self.pixels += (clouds(random.randint(8, 60))[:, :, :1] > 0.2) * random.uniform(-30, 30)
        self.pixels.clip(0, 255, out=self.pixels)
