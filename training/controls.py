"""The finder of controls: its network, its batches and its loss.

It marks the core of each control, a band through its middle. Cores stay apart even where controls touch. Each cell of
a core also tells the way to the control's edges, and its states.
"""

from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from .canvas import Box
from .forms import catalogue
from .forms.looks import Look
from .forms.screens import Screen
from .forms.widgets import Control
from .layers import Residual, convolution
from .pens import Floats
from .scenes import through_a_codec

# The library cuts a screen into windows of this size.
WIDTH = 416
HEIGHT = 224
CELL = 4
ROLES = ["none", "button", "edit", "combo_box", "check_box", "radio_button", "tab", "menu_item", "list_item"]
ROLES += ["tree_item", "header", "expander", "scroll_bar", "title_bar", "image"]
# `on` stands for checked, selected and expanded.
STATES = ["on", "mixed", "disabled", "focused", "password", "placeholder", "editable"]
# The ways to the left, top, right and bottom edge, in units of so many pixels, and up to so many.
EDGES = 4
EDGE_UNIT = 16
LONGEST_WAY = 40
# These controls show only where they have ink. The rest of their cores does not count.
INKED_ROLES = {"menu_item", "list_item", "tree_item"}
SMALL_ROLES = {"check_box", "radio_button", "expander", "image"}
SCREENS_PER_BATCH = 8
# Whether a box is checked matters most.
STATE_WEIGHTS = [2.0, 1, 1, 0.3, 0.5, 0.5, 0.3]


def _level(channels: int, dilation: int = 1) -> nn.Module:
    return Residual(convolution(channels, channels, 3, padding=(1, dilation), dilation=(1, dilation)))


def _coarser(channels: int, inner: int, *layers: nn.Module) -> nn.Module:
    """Adds what layers at half the resolution make of the features."""
    down = convolution(channels, inner, 3, stride=2, padding=1)
    return Residual(nn.Sequential(down, *layers, convolution(inner, channels, 1), nn.Upsample(scale_factor=2)))


def as_input(windows: torch.Tensor) -> torch.Tensor:
    """The colours, and the steps in brightness from the left and from above.

    A faint border counts nearly as much as a strong one.
    """
    red, green, blue = windows.unbind(3)
    brightness = ((77 * red + 150 * green + 29 * blue) / 256).floor()
    steps = torch.stack([brightness.diff(dim=axis, prepend=brightness.narrow(axis, 0, 1)) for axis in (2, 1)], 3)
    return torch.cat([windows / 128 - 1, steps.sign() * (steps.abs() / 3).log1p() / 2.2], 3)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widest = _coarser(48, 64, _level(64), _level(64, 2), _level(64, 4))
        self.body = nn.Sequential(
            convolution(5, 16, 4, stride=2, padding=1),
            convolution(16, 32, 4, stride=2, padding=1),
            _level(32),
            _coarser(32, 48, _level(48), widest, _level(48)),
            convolution(32, 32, 3, padding=1),
        )
        self.head = nn.Conv2d(32, len(ROLES) + len(STATES) + EDGES, 1)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """For each window, row, column and value."""
        return self.head(self.body(windows.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)


class Batch(NamedTuple):
    windows: torch.Tensor
    roles: torch.Tensor
    weights: torch.Tensor
    # -1 where a state does not count.
    states: torch.Tensor
    edges: torch.Tensor


class Cells:
    """What is wanted of the network for one screen."""

    def __init__(self, pixels: Floats) -> None:
        shape = (HEIGHT // CELL, WIDTH // CELL)
        self.ys = (np.arange(shape[0]) + 0.5) * CELL
        self.xs = (np.arange(shape[1]) + 0.5) * CELL
        self.roles = np.zeros(shape, np.int64)
        self.weights = np.ones(shape, np.float32)
        self.states = np.full((*shape, len(STATES)), -1, np.int8)
        self.edges = np.zeros((*shape, EDGES), np.float32)
        steps = abs(np.diff(pixels[:, :, 1], axis=1, prepend=pixels[:, :1, 1])) > 20
        inked = steps.reshape(shape[0], CELL, shape[1], CELL).any(axis=(1, 3))
        self.has_ink = inked | np.roll(inked, 1, 1) | np.roll(inked, -1, 1)

    def _within(self, box: Box, across: float, down: float) -> tuple[slice, slice]:
        """The cells that lie so far inside a box, and always those at its middle."""
        x = (box.left + box.right) / 2
        y = (box.top + box.bottom) / 2
        reach_x = max(box.width / 2 - across, CELL / 2)
        reach_y = max(box.height / 2 - down, CELL / 2)
        rows = slice(*np.searchsorted(self.ys, [y - reach_y, y + reach_y + 0.01]))
        return rows, slice(*np.searchsorted(self.xs, [x - reach_x, x + reach_x + 0.01]))

    def clear(self, box: Box) -> None:
        cells = self._within(box, 0, 0)
        self.roles[cells] = 0
        self.weights[cells] = 1
        self.states[cells] = -1

    def mark(self, control: Control) -> None:
        box = control.box
        is_small = control.role in SMALL_ROLES
        down = min(0.27 * box.height, 9)
        across = down if is_small else 5
        if is_small:
            self.clear(box)
        # A cell at the rim of a core may go either way.
        self.weights[self._within(box, across - 1.2, down - 1.2)] = 0
        core = self._within(box, across, down)
        self.roles[core] = ROLES.index(control.role)
        self.weights[core] = 8 if is_small else 0.3 if box.height > 70 else 1.5
        if control.role in ("title_bar", "expander"):
            self.weights[core] *= 2
        if control.role in INKED_ROLES:
            self.weights[core] *= self.has_ink[core]
        self.states[core] = [control.states.get(state, -1) for state in STATES]
        ys = self.ys[core[0], None]
        xs = self.xs[core[1]]
        self.edges[core] = np.stack(
            np.broadcast_arrays(xs - box.left, ys - box.top, box.right - xs, box.bottom - ys), 2
        )


@cache
def _pictures() -> list[Path]:
    """Real toolkits have fewer pictures, so each of theirs comes three times as often."""
    return [
        picture for batch in catalogue.TRAINED for picture in batch.pictures() * (1 if batch.toolkit == "drawn" else 3)
    ]


def _recoloured(windows: torch.Tensor) -> torch.Tensor:
    """Gives each window other colours, anew each time that it is shown."""

    def sometimes(share: float, least: float, most: float, channels: int = 1) -> torch.Tensor:
        """For each window a number between the two, or else 0."""
        is_chosen = torch.rand(len(windows), 1, 1, 1, device=windows.device) < share
        return is_chosen * torch.empty(len(windows), 1, 1, channels, device=windows.device).uniform_(least, most)

    pixels = windows / 255
    pixels = torch.where(sometimes(0.3, 1, 1) > 0, pixels[..., torch.randperm(3)], pixels)
    pixels = pixels.lerp(pixels.mean(3, keepdim=True), sometimes(0.2, -0.3, 0.8)).clamp(0, 1)
    pixels = pixels ** (1 + sometimes(0.3, -0.25, 0.35))
    pixels = (sometimes(0.06, 1, 1) - pixels).abs()
    pixels = pixels * (1 + sometimes(0.4, -0.1, 0.03, channels=3)) + sometimes(0.3, -0.02, 0.04)
    return (255 * pixels.clamp(0, 1)).round()


def _example(random: Random, look: Look) -> tuple[NDArray[np.uint8], Cells]:
    screen = Screen(random, look, WIDTH, HEIGHT)
    screen.desktop()
    for is_in_focus in random.choices([[True], [True, False], [False]], [15, 4, 1])[0]:
        screen.window(random.choice(_pictures()), is_in_focus)
    if random.random() < 0.12:
        screen.open_a_drop_down()
    cells = Cells(screen.canvas.pixels)
    for layer in screen.layers:
        cells.clear(layer.box)
        for control in sorted(layer.controls, key=lambda control: control.role in SMALL_ROLES):
            if control.box.bottom > 0 and control.box.top < HEIGHT:
                cells.mark(control)
    # The library uses no cell at a window's edge.
    cells.weights[[0, 1, -2, -1]] = 0
    cells.weights[:, [0, 1, 2, -3, -2, -1]] = 0
    picture = Image.fromarray(screen.canvas.pixels.clip(0, 255).round().astype(np.uint8))
    return through_a_codec(random, picture), cells


def batches(random: Random, count: int, size: int) -> list[Batch]:
    """Of so many screens in all."""
    made = []
    for _ in range(count // (size * SCREENS_PER_BATCH)):
        looks = [Look(random) for _ in range(size)] * SCREENS_PER_BATCH
        windows, cells = zip(*(_example(random, look) for look in looks), strict=True)
        wanted = (np.stack([getattr(one, name) for one in cells]) for name in ("roles", "weights", "states", "edges"))
        made.append(Batch._make(map(torch.from_numpy, [np.stack(windows), *wanted])))
    return made


def loss(model: nn.Module, batch: Batch) -> torch.Tensor:
    output = model(as_input(_recoloured(batch.windows)))
    roles = batch.roles
    weights = batch.weights
    logits = output[..., : len(ROLES)].float().flatten(0, 2)
    marking = (nn.functional.cross_entropy(logits, roles.flatten(), reduction="none") * weights.flatten()).sum()

    in_cores = ((roles > 0) & (weights > 0)).nonzero(as_tuple=True)
    states, edges = output[in_cores][:, len(ROLES) :].float().split([len(STATES), EDGES], 1)
    wanted_states = batch.states[in_cores].float()
    wrong = nn.functional.binary_cross_entropy_with_logits(states, wanted_states.clamp(min=0), reduction="none")
    ways = batch.edges[in_cores].clamp(max=LONGEST_WAY) / EDGE_UNIT
    missed = nn.functional.smooth_l1_loss(edges, ways, reduction="none", beta=0.06)
    in_each_core = (wrong * (wanted_states >= 0) * wrong.new_tensor(STATE_WEIGHTS)).sum(1) + 0.4 * missed.sum(1)
    return (marking + (in_each_core * weights[in_cores]).sum()) / weights.numel()
