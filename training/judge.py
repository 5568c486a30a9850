"""The judge of near twins: its network, its batches and its loss.

For each step along a strip it tells whether a character there is `0` or `1`, or else `O`, `l` or `I`. A plain oval is a
zero in one font and a letter in another, so each step also gets a summary of the whole strip, which tells the font.
"""

import math
import string
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from . import alphabet, fonts, phrases, recognizer, scenes, sheets, strips
from .layers import convolution
from .pens import Distortion, Pen
from .recognizer import FEATURES, GAP_STEPS, RIBBON_STEPS
from .strips import HEIGHT, STEP, Example

SUMMARY = 64
DIGITS = [alphabet.INDEX[character] for character in "01"]
LETTERS = [alphabet.INDEX[character] for character in "OlI"]
# The recognizer places a character at most so many columns from its middle.
LEEWAY = 1.5
# It has to know real fonts by their exact shapes, so most of its pens are not distorted.
PLAIN_PENS = 0.85
# Distorted fixed-width pens stand for the fonts that it has never seen, whose `O` must not pass for a zero.
PLAIN_FIXED_WIDTH_PENS = 0.65
FIXED_WIDTH_PENS = 0.3
# Digits alone tell least of their font, so they need the most examples.
BARE_NUMBERS = 0.6
# The hardest pair is a zero in a proportional font and an `O` in a fixed-width one. This share of the scenes are
# sheets on which both are equally common, so the judge is sure of a zero only where the pixels make it so.
SHEETS = 0.7
NUMBERS_ON_A_SHEET = 12


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        first_layers = recognizer.Network()
        self.across = first_layers.across
        self.along = first_layers.along[:2]
        self.summary = convolution(FEATURES, SUMMARY, 1)
        self.context = nn.Conv2d(2 * SUMMARY, FEATURES, 1)
        self.deciding = nn.Sequential(convolution(FEATURES, FEATURES, 1), nn.Conv2d(FEATURES, 1, 1))

    def start_from(self, trained: recognizer.Network) -> None:
        self.across.load_state_dict(trained.across.state_dict())
        self.along.load_state_dict(trained.along[:2].state_dict())

    def forward(self, ribbon: torch.Tensor, strip_numbers: torch.Tensor) -> torch.Tensor:
        """For each step, the logit of a digit. The steps between the strips have the number 0."""
        features = self.across(ribbon[None].permute(0, 3, 1, 2))
        for block in self.along:
            features = features + block(features * (strip_numbers > 0).to(features.dtype))
        summaries = self.summary(features)[0, :, 0].T.float()
        empty = summaries.new_zeros(int(strip_numbers.max()) + 1, SUMMARY)
        owners = strip_numbers[:, None].expand_as(summaries)
        pooled = [empty.scatter_reduce(0, owners, summaries, way, include_self=False) for way in ("mean", "amax")]
        context = self.context(torch.cat(pooled, 1)[:, :, None, None]).float().index_select(0, strip_numbers)
        return self.deciding(features + context.permute(2, 1, 3, 0)).flatten()


def _phrase(random: Random) -> str:
    """A code as business screens have them, alone or after a label."""
    if random.random() < BARE_NUMBERS:
        digits = random.choices(string.digits, k=random.randint(3, 7))
        twin = random.choices("0O1lI", [12, 4, 3, 1, 1])[0]
        digits.insert(random.randint(0, len(digits)), twin)
        return random.choice(["", "", "", random.choice(string.ascii_uppercase)]) + "".join(digits)
    code = random.choices([phrases.near_twin, phrases.code, phrases.small_number], [12, 1, 2])[0](random)
    if random.random() < 0.12:
        return f"{phrases.name(random).split()[0]}{random.choice(['', ':', '.'])} {code}"
    if random.random() < 0.2:
        return "".join(random.choices(string.ascii_uppercase + "INVO", k=random.randint(1, 4))) + "-" + code
    return code


def _pen(random: Random, is_fixed_width: bool, plain_share: float = PLAIN_PENS) -> Pen:
    while (pen := Pen.choose(random, fonts.choose(random, fonts.TRAINED))).is_fixed_width != is_fixed_width:
        continue
    if random.random() < plain_share:
        return replace(pen, tracking=0, crowding=0, reshaped="", unevenness=0, distortion=Distortion())
    return pen


def _number_with_an_oval(random: Random, is_fixed_width: bool) -> str:
    """Its oval is mostly the one that is plain in such a font."""
    digits = random.choices("123456789", k=random.randint(2, 6))
    (oval,) = random.choices("0O", [1, 5] if is_fixed_width else [5, 1])
    digits.insert(random.randint(0, len(digits)), oval)
    prefix = random.choices(["", random.choice(string.ascii_uppercase), "INV-", "#"], [20, 2, 1, 1])[0]
    return prefix + "".join(digits)


def _scene(random: Random) -> scenes.Scene:
    if random.random() >= SHEETS:
        return scenes.draw(random, [_pen(random, random.random() < FIXED_WIDTH_PENS) for _ in range(3)], _phrase)
    is_fixed_width = random.random() < 0.5
    pen = _pen(random, is_fixed_width, PLAIN_FIXED_WIDTH_PENS if is_fixed_width else PLAIN_PENS)
    return sheets.draw(random, pen, [_number_with_an_oval(random, is_fixed_width) for _ in range(NUMBERS_ON_A_SHEET)])


class Batch(NamedTuple):
    ribbon: torch.Tensor
    strip_numbers: torch.Tensor
    # The steps that are on a twin, and for each whether that is a digit.
    steps: torch.Tensor
    answers: torch.Tensor


def _batch(examples: list[Example], ribbon_steps: int) -> Batch:
    ribbon = np.zeros((HEIGHT, ribbon_steps * STEP, 3), np.float32)
    strip_numbers = np.zeros(ribbon_steps, np.int64)
    on_twins: list[int] = []
    answers: list[float] = []
    start = 0
    for number, example in enumerate(examples, 1):
        end = start + example.strip.shape[1] // STEP
        ribbon[:, start * STEP : end * STEP] = example.strip
        strip_numbers[start:end] = number
        for index, (left, right) in zip(example.classes, example.spans, strict=True):
            if index in DIGITS + LETTERS:
                middle = start * STEP + (left + right) / 2
                steps = range(max(int((middle - LEEWAY) / STEP), start), min(math.ceil((middle + LEEWAY) / STEP), end))
                on_twins.extend(steps)
                answers.extend([float(index in DIGITS)] * len(steps))
        start = end + GAP_STEPS
    half = torch.from_numpy(ribbon).half()
    return Batch(half, torch.from_numpy(strip_numbers), torch.tensor(on_twins), torch.tensor(answers))


def batches(random: Random, count: int, size: int) -> list[Batch]:
    """Draws so many scenes of its own."""
    drawn = [_scene(random) for _ in range(count)]
    examples = [example for scene in drawn for example in strips.examples(random, scene)]
    with_twins = [example for example in examples if set(example.classes) & {*DIGITS, *LETTERS}]
    steps = size * RIBBON_STEPS
    return [_batch(ribbon, steps) for ribbon in recognizer.ribbons(random, with_twins, steps)]


def loss(model: nn.Module, batch: Batch) -> torch.Tensor:
    logits = model(batch.ribbon.float(), batch.strip_numbers)
    return nn.functional.binary_cross_entropy_with_logits(logits[batch.steps].float(), batch.answers)
