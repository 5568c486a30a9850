"""The text finder: its network, its loss, and the lines that its output stands for.

It marks the core of each line, a band through the middle of its capitals. Cores stay apart even where rows touch.
Each cell of a core also tells where the baseline is, how high the capitals are, and how far it is to either end.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import nn

from .layers import Residual, convolution
from .pens import Floats
from .scenes import Line, Scene

# The pixels of one cell of the output.
CELL_WIDTH = 4
CELL_HEIGHT = 2
# A picture's sides are multiples of the network's coarsest stride.
STRIDE = 8
# The values of a cell.
CORE, BASELINE, CAPITAL, LEFT, RIGHT = range(5)
VALUES = 5
# A core reaches this many capital heights above and below the middle of its line.
CORE_REACH = 0.28
USUAL_CAPITAL = 9
# The distance to a line's end is told up to this many pixels.
FARTHEST_END = 8


def network() -> nn.Module:
    surroundings = nn.Sequential(
        convolution(32, 48, 3, stride=2, padding=1),
        Residual(convolution(48, 48, 3, padding=1)),
        Residual(convolution(48, 48, 3, padding=(1, 2), dilation=(1, 2))),
        convolution(48, 32, 1),
        nn.Upsample(scale_factor=2),
    )
    return nn.Sequential(
        convolution(3, 16, 4, stride=2, padding=1),
        convolution(16, 32, 4, stride=2, padding=1),
        Residual(convolution(32, 32, 3, padding=1)),
        Residual(surroundings),
        convolution(32, 32, 3, padding=1),
        # Each position gives two cells, one above the other.
        nn.Conv2d(32, 2 * VALUES, 1),
    )


def _cells(model: nn.Module, pictures: NDArray[np.uint8]) -> torch.Tensor:
    """For each picture, value, row and column."""
    output = model(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 128 - 1)
    count, _, rows, columns = output.shape
    return output.reshape(count, VALUES, 2, rows, columns).transpose(2, 3).reshape(count, VALUES, 2 * rows, columns)


def _centres(count: int, size: int) -> NDArray[np.float64]:
    return (np.arange(count) + 0.5) * size


@dataclass(frozen=True)
class Example:
    pixels: NDArray[np.uint8]
    cells: Floats
    # How much each cell counts.
    weights: Floats


def example(scene: Scene) -> Example:
    height, width, _ = scene.pixels.shape
    ys = _centres(height // CELL_HEIGHT, CELL_HEIGHT)
    xs = _centres(width // CELL_WIDTH, CELL_WIDTH)
    cells = np.zeros((VALUES, len(ys), len(xs)), np.float32)
    weights = np.ones((len(ys), len(xs)), np.float32)
    for line in scene.lines:
        rows = np.abs(ys - (line.baseline - line.capital_height / 2)) <= max(CORE_REACH * line.capital_height, 2)
        reach = max(line.right - line.left, CELL_WIDTH) / 2 + 0.5
        columns = np.abs(xs - (line.left + line.right) / 2) <= reach
        core = np.ix_(rows, columns)
        # A lone character or an icon has few cells, and would hardly count beside a sentence.
        weights[core] = 3 if reach < 1.5 * line.capital_height else 1
        if line.text:
            cells[CORE][core] = 1
            cells[BASELINE][core] = ((line.baseline - ys[rows]) / USUAL_CAPITAL)[:, None]
            cells[CAPITAL][core] = math.log(line.capital_height / USUAL_CAPITAL)
            cells[LEFT][core] = np.minimum((xs[columns] - line.left) / FARTHEST_END, 1)
            cells[RIGHT][core] = np.minimum((line.right - xs[columns]) / FARTHEST_END, 1)
    return Example(scene.pixels, cells, weights)


def loss(model: nn.Module, batch: list[Example]) -> torch.Tensor:
    output = _cells(model, np.stack([example.pixels for example in batch]))
    wanted = torch.from_numpy(np.stack([example.cells for example in batch]))
    weights = torch.from_numpy(np.stack([example.weights for example in batch]))
    marking = nn.functional.binary_cross_entropy_with_logits(output[:, CORE], wanted[:, CORE], weights)
    errors = nn.functional.smooth_l1_loss(output[:, BASELINE:], wanted[:, BASELINE:], reduction="none", beta=0.05)
    return marking + (errors.sum(1) * wanted[:, CORE] * weights).mean()


def find(model: nn.Module, pixels: NDArray[np.uint8]) -> list[Line]:
    """Where the lines are. Their texts are left empty."""
    height, width, _ = pixels.shape
    padded = np.pad(pixels, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
    return lines_in(_cells(model, padded[None])[0].numpy())


def lines_in(cells: Floats) -> list[Line]:
    cores, _ = ndimage.label(cells[CORE] > 0)
    lines = []
    for rows, columns in ndimage.value_indices(cores, ignore_value=0).values():
        values = cells[:, rows, columns]
        ys = (rows + 0.5) * CELL_HEIGHT
        xs = (columns + 0.5) * CELL_WIDTH
        left = (xs - values[LEFT] * FARTHEST_END)[columns == columns.min()].mean()
        right = (xs + values[RIGHT] * FARTHEST_END)[columns == columns.max()].mean()
        baseline = np.median(ys + values[BASELINE] * USUAL_CAPITAL)
        capital_height = USUAL_CAPITAL * math.exp(np.median(values[CAPITAL]))
        lines.append(Line("", float(left), float(max(right, left + 1)), float(baseline), capital_height))
    return lines
