"""Plain sheets of short texts in one pen. They are drawn far faster than scenes."""

from random import Random

import numpy as np
from PIL import Image

from .canvas import ink_colour, paper_colour
from .painter import Line
from .pens import Pen
from .scenes import Scene, through_a_codec


def draw(random: Random, pen: Pen, texts: list[str]) -> Scene:
    """Each text has a row of its own."""
    writings = [writing for text in texts if (writing := pen.write(random, text))]
    pitch = 3 * pen.size
    width = max(writing.coverage.shape[1] for writing in writings)
    coverage = np.zeros((pitch * len(writings), width, 3), np.float32)
    lines = []
    for row, writing in enumerate(writings):
        top = row * pitch + pen.size
        height, length, _ = writing.coverage.shape
        coverage[top : top + height, :length] = writing.coverage
        baseline = top + writing.baseline
        ink = writing.ink
        lines.append(Line(writing.text, ink.start, ink.stop, baseline, pen.capital_height, writing.spans))
    paper = paper_colour(random)
    pixels = paper + coverage.clip(0, 1) * (ink_colour(random, paper) - paper)
    return Scene(through_a_codec(random, Image.fromarray(pixels.round().astype(np.uint8))), lines)
