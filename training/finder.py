"""The text finder: its network, its batches and its loss.

It marks the core of each line, a band through the middle of its capitals. Cores stay apart even where rows touch.
Each cell of a core also tells where the baseline is, and how high the capitals are.
"""

import math
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from .layers import Residual, convolution
from .pens import Floats
from .scenes import HEIGHT, WIDTH, Scene

# The pixels of one cell of the output.
CELL_WIDTH = 4
CELL_HEIGHT = 2
# The values of a cell.
CORE, BASELINE, CAPITAL = range(3)
VALUES = 3
# A core reaches this many capital heights above and below the middle of its line.
CORE_REACH = 0.25
USUAL_CAPITAL = 9
SCENES_PER_BATCH = 4
# The library shows the finder small windows too, so scenes are cut into this many rows and columns of windows.
CUTS = [(1, 1), (1, 1), (2, 2), (4, 1), (4, 4)]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        surroundings = nn.Sequential(
            convolution(32, 48, 3, stride=2, padding=1),
            Residual(convolution(48, 48, 3, padding=1)),
            Residual(convolution(48, 48, 3, padding=(1, 2), dilation=(1, 2))),
            convolution(48, 32, 1),
            nn.Upsample(scale_factor=2),
        )
        self.body = nn.Sequential(
            convolution(3, 16, 4, stride=2, padding=1),
            convolution(16, 32, 4, stride=2, padding=1),
            Residual(convolution(32, 32, 3, padding=1)),
            Residual(surroundings),
            convolution(32, 32, 3, padding=1),
        )
        # Each position gives two cells, one above the other.
        self.head = nn.Conv2d(32, 2 * VALUES, 1)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """For each window, row, column and value."""
        output = self.head(self.body(windows.permute(0, 3, 1, 2) / 128 - 1)).permute(0, 2, 3, 1)
        count, rows, columns, _ = output.shape
        return output.reshape(count, rows, columns, 2, VALUES).transpose(2, 3).reshape(count, -1, columns, VALUES)


class Batch(NamedTuple):
    windows: torch.Tensor
    # For each window, row and column: the values that are wanted, and then how much the cell counts.
    cells: torch.Tensor


def wanted_cells(scene: Scene) -> Floats:
    ys = (np.arange(HEIGHT // CELL_HEIGHT) + 0.5) * CELL_HEIGHT
    xs = (np.arange(WIDTH // CELL_WIDTH) + 0.5) * CELL_WIDTH
    cells = np.zeros((len(ys), len(xs), VALUES + 1), np.float32)
    cells[:, :, VALUES] = 1
    for line in scene.lines:
        middle = line.baseline - line.capital_height / 2
        reach = max(CORE_REACH * line.capital_height, 2)
        rows = slice(*np.searchsorted(ys, [middle - reach, middle + reach + 0.01]))
        core = cells[rows, slice(*np.searchsorted(xs, [line.left - 1.6, line.right + 1.6]))]
        # A lone character or an icon has few cells, and would hardly count beside a sentence.
        is_short = line.right - line.left < 3 * line.capital_height
        core[:, :, VALUES] = (6 if line.text else 2) if is_short else 1
        if line.text:
            core[:, :, CORE] = 1
            core[:, :, BASELINE] = ((line.baseline - ys[rows]) / USUAL_CAPITAL)[:, None]
            core[:, :, CAPITAL] = math.log(line.capital_height / USUAL_CAPITAL)
    return cells


def _cut(pictures: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    count, height, width, channels = pictures.shape
    parts = pictures.reshape(count, rows, height // rows, columns, width // columns, channels).swapaxes(2, 3)
    return parts.reshape(-1, height // rows, width // columns, channels)


def batches(random: Random, drawn: list[Scene], size: int) -> list[Batch]:
    shuffled = random.sample(drawn, len(drawn))
    made = []
    count = size * SCENES_PER_BATCH
    for end in range(count, len(shuffled) + 1, count):
        scenes = shuffled[end - count : end]
        cuts = random.choice(CUTS)
        cells = _cut(np.stack([wanted_cells(scene) for scene in scenes]), *cuts)
        # The library uses no cell at a window's edge.
        cells[:, [0, 1, 2, -3, -2, -1], :, VALUES] = 0
        cells[:, :, [0, -1], VALUES] = 0
        windows = _cut(np.stack([scene.pixels for scene in scenes]), *cuts)
        made.append(Batch(torch.from_numpy(windows), torch.from_numpy(cells)))
    return made


def loss(model: nn.Module, batch: Batch) -> torch.Tensor:
    output = model(batch.windows).float()
    wanted, weights = batch.cells.split([VALUES, 1], 3)
    is_core = wanted[..., :BASELINE]
    marking = nn.functional.binary_cross_entropy_with_logits(output[..., :BASELINE], is_core, weights)
    errors = nn.functional.smooth_l1_loss(output[..., BASELINE:], wanted[..., BASELINE:], reduction="none", beta=0.05)
    return marking + (errors.sum(3, keepdim=True) * is_core * weights).mean()
