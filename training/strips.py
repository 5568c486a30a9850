"""What the recognizer is shown of a scene, and what it should answer. rdp-ocr cuts its strips in the same way."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import alphabet
from .painter import Line
from .pens import Floats
from .scenes import Scene

# A strip's rows, and how many of them are above the baseline.
HEIGHT = 20
ASCENT = 15
# Small text is shown pixel for pixel, which keeps what ClearType's fringes tell. Larger text is reduced.
LARGEST_CAPITAL = 11.5
REDUCED_CAPITAL = 10
# Columns before and after the text. A minus sign that the finder missed is still in them.
MARGIN = 8
# Columns for each step of the output.
STEP = 2
FAINTEST_CONTRAST = 24
# Texts that are fewer capital heights apart than this share a strip, and the recognizer parts them.
JOINING_GAP = 1.8


@dataclass(frozen=True)
class Example:
    strip: Floats
    classes: list[int]
    # The left and right edge of each class's character, in the strip's columns.
    spans: list[tuple[float, float]]


def _normalised(cut: NDArray[np.uint8], capital_height: float) -> Floats:
    """The background near 0 and the ink near 1, whatever their colours."""
    # The rows further out may belong to other lines.
    body = cut[ASCENT - round(capital_height) - 1 : ASCENT + 2, MARGIN - 2 : 2 - MARGIN].reshape(-1, 3)
    background = np.sort(body.T.copy(), kind="stable")[:, len(body) // 2].astype(np.float32)
    offsets = body - background
    contrast = max(float(np.abs(offsets).max()), FAINTEST_CONTRAST)
    is_dark_on_light = (offsets * np.abs(offsets)).sum() < 0
    shown: Floats = ((cut - background) / (-contrast if is_dark_on_light else contrast)).clip(-1, 1)
    return shown


def _answer(run: list[Line]) -> tuple[list[int], list[tuple[float, float]]]:
    classes: list[int] = []
    spans: list[tuple[float, float]] = []
    for line in filter(lambda line: line.text, run):
        if classes:
            classes.append(alphabet.INDEX[alphabet.BREAK])
            spans.append((spans[-1][1], line.left))
        for character, span in zip(line.text.replace("ll", "l" + alphabet.SECOND_L), line.spans, strict=True):
            for index in alphabet.classes_of(character):
                classes.append(index)
                spans.append(span)
    return classes, spans


def _example(random: Random, pixels: NDArray[np.uint8], run: list[Line]) -> Example:
    """The run is placed as inexactly as the finder may place it."""
    capital_height = run[0].capital_height * random.uniform(0.9, 1.1)
    scale = 1 if capital_height <= LARGEST_CAPITAL else capital_height / REDUCED_CAPITAL
    baseline = run[0].baseline + random.gauss(0, 0.5) * scale
    left = round(run[0].left + (random.triangular(-4, 6, -1) - MARGIN) * scale)
    right = run[-1].right + (random.triangular(-6, 4, 1) + MARGIN) * scale
    width = STEP * math.ceil(max((right - left) / scale, 2 * MARGIN + 2) / STEP)
    top = round(baseline - ASCENT * scale)

    # Beyond the picture's edge, its last pixel is repeated.
    rows = np.arange(top, top + round(HEIGHT * scale))
    columns = np.arange(left, left + round(width * scale))
    cut = pixels.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    if scale > 1:
        cut = np.asarray(Image.fromarray(cut).resize((width, HEIGHT), Image.Resampling.BILINEAR))
    classes, spans = _answer(run)
    placed = [((start - left) / scale, (end - left) / scale) for start, end in spans]
    return Example(_normalised(cut, capital_height / scale), classes, placed)


def examples(random: Random, scene: Scene) -> list[Example]:
    """The scene's texts, with some of its icons, as if the finder had taken those for text."""
    marked = [line for line in scene.lines if line.text or random.random() < 0.3]
    runs = []
    for _, level in groupby(marked, key=lambda line: line.baseline):
        row = list(level)
        runs.append([row[0]])
        for before, line in pairwise(row):
            if line.left - before.right < JOINING_GAP * line.capital_height * random.uniform(1, 1.25):
                runs[-1].append(line)
            else:
                runs.append([line])
    return [_example(random, scene.pixels, run) for run in runs if all(map(scene.shows_whole, run))]
