"""The recognizer: what it is shown of a line, its network, its loss, and the text that its output stands for."""

import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from . import alphabet
from .layers import Residual, convolution
from .pens import Floats
from .scenes import Line, Scene

# A strip's rows, and how many of them are above the baseline.
HEIGHT = 20
ASCENT = 15
# Small text is shown pixel for pixel, which keeps what ClearType's fringes tell. Larger text is reduced.
LARGEST_CAPITAL = 11.5
REDUCED_CAPITAL = 10
# Columns before and after the line, and for each step of the output.
MARGIN = 4
STEP = 2
FEATURES = 160
FAINTEST_CONTRAST = 24


def network() -> nn.Module:
    def along_the_line() -> nn.Module:
        # A dilated kernel would see as far, but PyTorch trains it ten times more slowly.
        spread = nn.Conv2d(FEATURES, FEATURES, (1, 9), padding=(0, 4), groups=FEATURES, bias=False)
        return Residual(nn.Sequential(spread, convolution(FEATURES, FEATURES, 1)))

    return nn.Sequential(
        convolution(3, 32, 4, stride=STEP, padding=1),
        convolution(32, 48, 3, stride=(2, 1), padding=1),
        Residual(convolution(48, 48, 3, padding=1)),
        convolution(48, FEATURES, (HEIGHT // 4, 1)),
        *(along_the_line() for _ in range(4)),
        nn.Conv2d(FEATURES, len(alphabet.CLASSES), 1),
    )


def strip(pixels: NDArray[np.uint8], line: Line) -> Floats:
    """A line's pixels, with the background near 0 and the ink near 1 whatever their colours."""
    scale = 1 if line.capital_height <= LARGEST_CAPITAL else line.capital_height / REDUCED_CAPITAL
    top = round(line.baseline - ASCENT * scale)
    left = round(line.left - MARGIN * scale)
    width = STEP * math.ceil(((line.right - line.left) / scale + 2 * MARGIN) / STEP)
    # Beyond the picture's edge, its last pixel is repeated.
    rows = np.arange(top, top + round(HEIGHT * scale)).clip(0, pixels.shape[0] - 1)
    columns = np.arange(left, left + round(width * scale)).clip(0, pixels.shape[1] - 1)
    cut = pixels[rows][:, columns]
    if scale > 1:
        cut = np.asarray(Image.fromarray(cut).resize((width, HEIGHT), Image.Resampling.BILINEAR))

    # The rows further out may belong to other lines.
    body_rows = slice(ASCENT - round(line.capital_height / scale) - 1, ASCENT + 2)
    body = cut[body_rows].reshape(-1, 3)
    background = np.sort(body, axis=0)[len(body) // 2].astype(np.float32)
    offsets = body - background
    contrast = max(float(np.abs(offsets).max()), FAINTEST_CONTRAST)
    is_dark_on_light = (offsets * np.abs(offsets)).sum() < 0
    shown: Floats = ((cut - background) / (-contrast if is_dark_on_light else contrast)).clip(-1, 1)
    return shown


@dataclass(frozen=True)
class Example:
    strip: Floats
    classes: list[int]


def examples(random: Random, scene: Scene) -> list[Example]:
    """The scene's whole lines and some of its icons, each placed as inexactly as the finder may place it."""
    found = []
    for line in scene.lines:
        if not scene.shows_whole(line) or (not line.text and random.random() < 0.7):
            continue
        unit = max(1, line.capital_height / REDUCED_CAPITAL)
        placed = replace(
            line,
            left=line.left + random.uniform(-2, 1) * unit,
            right=line.right + random.uniform(-1, 2) * unit,
            baseline=line.baseline + random.gauss(0, 0.45) * unit,
            capital_height=line.capital_height * random.uniform(0.9, 1.1),
        )
        found.append(Example(strip(scene.pixels, placed), alphabet.encode(line.text)))
    return found


def _log_probabilities(model: nn.Module, strips: list[Floats]) -> torch.Tensor:
    """For each step, strip and class."""
    # PyTorch prepares its kernels anew for each width, so there are few widths.
    width = 16 * math.ceil(max(strip.shape[1] for strip in strips) / 16)
    padded = np.zeros((len(strips), HEIGHT, width, 3), np.float32)
    for place, strip in zip(padded, strips, strict=True):
        place[:, : strip.shape[1]] = strip
    logits = model(torch.from_numpy(padded).permute(0, 3, 1, 2))
    return logits[:, :, 0].permute(0, 2, 1).log_softmax(2).permute(1, 0, 2)


def loss(model: nn.Module, batch: list[Example]) -> torch.Tensor:
    """The CTC loss for each character."""
    classes = [index for example in batch for index in example.classes]
    total = nn.functional.ctc_loss(
        _log_probabilities(model, [example.strip for example in batch]),
        torch.tensor(classes, dtype=torch.long),
        [example.strip.shape[1] // STEP for example in batch],
        [len(example.classes) for example in batch],
        reduction="sum",
        zero_infinity=True,
    )
    return total / max(len(classes), len(batch))


def read(model: nn.Module, shown: Floats) -> tuple[str, float]:
    """The likeliest class at each step, as text with folded twins, and the probability of that text."""
    steps = _log_probabilities(model, [shown])[: shown.shape[1] // STEP]
    path = steps[:, 0].argmax(1).unique_consecutive()
    classes = path[path != 0]
    surprise = nn.functional.ctc_loss(steps, classes, [len(steps)], [len(classes)], reduction="sum")
    return "".join(alphabet.CLASSES[index] for index in classes).strip(), math.exp(-surprise.item())
