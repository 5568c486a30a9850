"""The recognizer: its network, its batches and its loss.

For each step along a strip it gives the classes of connectionist temporal classification (CTC), and for each column
whether that is inside a word.
"""

import math
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from . import alphabet, strips
from .layers import Residual, convolution
from .scenes import Scene
from .strips import HEIGHT, STEP, Example

FEATURES = 128
DILATIONS = (1, 2, 4, 2, 4)
# A batch is one ribbon of strips, since PyTorch prepares its kernels anew for each width.
RIBBON_STEPS = 3072
# Empty steps between the strips of a ribbon, so that none sees the next.
GAP_STEPS = max(DILATIONS)
# A class is to be given at its character's middle, so that rivals compete at one step and only one of them wins.
# It pays the penalty if it is more columns away than this. Narrow characters need more, since two can share a step.
LEEWAY = 0.75
NARROW_LEEWAY = 2.25
NARROW = 3.2
# The middle of a wider gap cannot be told, so a break may be given anywhere in it.
WIDE_GAP = 18
PENALTY = 15.0
WORDS_SHARE_OF_LOSS = 0.3
SEPARATORS = (alphabet.INDEX[" "], alphabet.INDEX[alphabet.BREAK])


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Sequential(
            convolution(3, 32, 4, stride=STEP, padding=1),
            convolution(32, 48, 3, stride=(2, 1), padding=1),
            Residual(convolution(48, 48, 3, padding=1)),
            convolution(48, FEATURES, (HEIGHT // 4, 1)),
        )
        self.along = nn.ModuleList(
            nn.Sequential(
                convolution(FEATURES, FEATURES, (1, 3), padding=(0, dilation), dilation=(1, dilation)),
                nn.Conv2d(FEATURES, FEATURES, 1),
            )
            for dilation in DILATIONS
        )
        self.head = nn.Conv2d(FEATURES, len(alphabet.CLASSES) + STEP, 1)

    def forward(self, ribbon: torch.Tensor, is_in_a_strip: torch.Tensor) -> torch.Tensor:
        """For each step, the logits of the classes and then those of its columns."""
        features = self.across(ribbon[None].permute(0, 3, 1, 2))
        for block in self.along:
            features = features + block(features * is_in_a_strip.to(features.dtype))
        return self.head(features).permute(0, 2, 3, 1)[0, 0]


class Batch(NamedTuple):
    ribbon: torch.Tensor
    is_in_a_strip: torch.Tensor
    is_in_a_word: torch.Tensor
    # The first step of each strip, and the number of its steps.
    starts: torch.Tensor
    steps: torch.Tensor
    # For each strip, the blank and the classes that occur in it. CTC over these alone is ten times as fast.
    classes: torch.Tensor
    # The texts as places in those lists, one after the other, and the length of each.
    texts: torch.Tensor
    lengths: torch.Tensor
    # For each step, strip and place in its list, whether that class may be given.
    is_allowed: torch.Tensor


def _steps_for(left: float, right: float) -> slice:
    width = right - left
    leeway = NARROW_LEEWAY if width < NARROW else width / 2 if width > WIDE_GAP else LEEWAY
    middle = (left + right) / 2
    return slice(max(int((middle - leeway) / STEP), 0), math.ceil((middle + leeway) / STEP))


def _batch(examples: list[Example], ribbon_steps: int) -> Batch:
    steps = [example.strip.shape[1] // STEP for example in examples]
    starts = list(accumulate((count + GAP_STEPS for count in steps[:-1]), initial=0))
    lists = [[0, *sorted(set(example.classes))] for example in examples]
    most_classes = max(map(len, lists))
    ribbon = np.zeros((HEIGHT, ribbon_steps * STEP, 3), np.float32)
    is_in_a_strip = np.zeros(ribbon_steps, bool)
    is_in_a_word = np.zeros(ribbon_steps * STEP, bool)
    is_allowed = np.zeros((max(steps), len(examples), most_classes), bool)
    is_allowed[:, :, 0] = True
    for number, (example, start) in enumerate(zip(examples, starts, strict=True)):
        columns = slice(start * STEP, (start + steps[number]) * STEP)
        ribbon[:, columns] = example.strip
        is_in_a_strip[start : start + steps[number]] = True
        word_start = None
        for index, (left, right) in zip(example.classes, example.spans, strict=True):
            is_allowed[_steps_for(left, right), number, lists[number].index(index)] = True
            if index in SEPARATORS:
                word_start = None
                continue
            word_start = max(round(left), 0) if word_start is None else word_start
            is_in_a_word[columns][word_start : round(right)] = True
    texts = [own.index(index) for own, example in zip(lists, examples, strict=True) for index in example.classes]
    return Batch(
        ribbon=torch.from_numpy(ribbon).half(),
        is_in_a_strip=torch.from_numpy(is_in_a_strip),
        is_in_a_word=torch.from_numpy(is_in_a_word),
        starts=torch.tensor(starts),
        steps=torch.tensor(steps),
        classes=torch.tensor([own + [0] * (most_classes - len(own)) for own in lists]),
        texts=torch.tensor(texts),
        lengths=torch.tensor([len(example.classes) for example in examples]),
        is_allowed=torch.from_numpy(is_allowed),
    )


def ribbons(random: Random, examples: list[Example], ribbon_steps: int) -> list[list[Example]]:
    """Deals the examples out. What does not fill a last ribbon is left out."""
    random.shuffle(examples)
    dealt: list[list[Example]] = [[]]
    filled = 0
    for example in examples:
        steps = example.strip.shape[1] // STEP + GAP_STEPS
        if filled + steps > ribbon_steps:
            dealt.append([])
            filled = 0
        dealt[-1].append(example)
        filled += steps
    return dealt[:-1]


def _has_enough_steps(example: Example) -> bool:
    """CTC needs a step for each class, and one between two equal ones."""
    repeats = sum(first == second for first, second in pairwise(example.classes))
    return bool(len(example.classes) + repeats <= example.strip.shape[1] // STEP)


def batches(random: Random, drawn: list[Scene], size: int) -> list[Batch]:
    examples = [example for scene in drawn for example in strips.examples(random, scene) if _has_enough_steps(example)]
    return [_batch(ribbon, size * RIBBON_STEPS) for ribbon in ribbons(random, examples, size * RIBBON_STEPS)]


def loss(model: nn.Module, batch: Batch) -> torch.Tensor:
    """The CTC loss for each character, with a little of that for the columns."""
    output = model(batch.ribbon.float(), batch.is_in_a_strip)
    class_logits, column_logits = output.split([len(alphabet.CLASSES), STEP], 1)
    of_all_classes = class_logits.log_softmax(1, dtype=torch.float32)

    step_numbers = torch.arange(len(batch.is_allowed), device=output.device)[:, None]
    # The steps past a strip's end do not count, so any row will do for them.
    rows = (step_numbers + batch.starts) % len(output)
    places = rows[:, :, None] * len(alphabet.CLASSES) + batch.classes
    listed = of_all_classes.view(-1).gather(0, places.view(-1)).view_as(places)
    listed = listed - PENALTY * ~batch.is_allowed
    ctc = nn.functional.ctc_loss(listed, batch.texts, batch.steps, batch.lengths, reduction="sum")
    # PyTorch's gradient assumes that it was given all classes, and adds their probabilities. This takes them out again.
    added = (listed.exp().sum(2) * (step_numbers < batch.steps)).sum()
    for_each_character = (ctc - added + added.detach()) / len(batch.texts)

    is_in_a_word = batch.is_in_a_word.float()
    words = nn.functional.binary_cross_entropy_with_logits(column_logits.float().reshape(-1), is_in_a_word)
    return for_each_character + WORDS_SHARE_OF_LOSS * words
