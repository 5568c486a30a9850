"""Trains the networks on scenes that are drawn as they are needed, so that none is seen twice."""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import nn

from . import finder, fonts, materials, recognizer, scenes, weights

CHECKPOINTS = materials.CACHE
# Glyphs are slow to draw for the first time, so each choice of pens draws several scenes.
PEN_CHOICES_PER_ROUND = 50
SCENES_PER_CHOICE = 4
LINES_PER_BATCH = 32
SCENES_PER_BATCH = 4
# The learning rate rises over the first rounds, stays level, and falls to nothing over this share of all rounds.
WARM_UP_ROUNDS = 2
FALLING_SHARE = 0.35
LARGEST_GRADIENT = 2.0

Batches = list[list[Any]]


def line_batches(random: Random, drawn: list[scenes.Scene]) -> Batches:
    examples = [example for scene in drawn for example in recognizer.examples(random, scene)]
    # Lines of like widths need little padding.
    examples.sort(key=lambda example: example.strip.shape[1] + random.uniform(0, 12))
    return _in_batches(examples[len(examples) % LINES_PER_BATCH :], LINES_PER_BATCH)


def scene_batches(random: Random, drawn: list[scenes.Scene]) -> Batches:
    return _in_batches([finder.example(scene) for scene in random.sample(drawn, len(drawn))], SCENES_PER_BATCH)


def _in_batches(examples: list[Any], size: int) -> Batches:
    return [examples[start : start + size] for start in range(0, len(examples), size)]


@dataclass(frozen=True)
class Task:
    network: Callable[[], nn.Module]
    batches: Callable[[Random, list[scenes.Scene]], Batches]
    loss: Callable[[nn.Module, list[Any]], torch.Tensor]
    learning_rate: float


TASKS = {
    "finder": Task(finder.network, scene_batches, finder.loss, 4e-3),
    "recognizer": Task(recognizer.network, line_batches, recognizer.loss, 3e-3),
}


def draw_round(random: Random) -> list[scenes.Scene]:
    choices = [scenes.choose_pens(random, fonts.TRAINED) for _ in range(PEN_CHOICES_PER_ROUND)]
    return [scenes.draw(random, pens) for pens in choices for _ in range(SCENES_PER_CHOICE)]


def share_of_learning_rate(rounds_done: float, rounds: int) -> float:
    return min(1, 0.02 + rounds_done / WARM_UP_ROUNDS, (1 - rounds_done / rounds) / FALLING_SHARE)


def train(name: str, options: argparse.Namespace) -> None:
    task = TASKS[name]
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    model = task.network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.03, betas=(0.9, 0.98))
    checkpoint = CHECKPOINTS / f"{name}-{options.seed}.checkpoint"
    rounds_done = 0
    if checkpoint.exists():
        rounds_done, model_state, optimiser_state = torch.load(checkpoint)
        model.load_state_dict(model_state)
        optimiser.load_state_dict(optimiser_state)
    elif options.start_from:
        weights.load(model, options.start_from / f"{name}.npz")

    for number in range(rounds_done, options.rounds):
        # Each round has a seed of its own, so a run that was stopped goes on as if it had not been.
        random = Random(f"{name} {options.seed} {number}")
        batches = task.batches(random, draw_round(random))
        random.shuffle(batches)
        total = 0.0
        for step, batch in enumerate(batches):
            share = share_of_learning_rate(number + step / len(batches), options.rounds)
            optimiser.param_groups[0]["lr"] = task.learning_rate * share
            loss = task.loss(model, batch)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), LARGEST_GRADIENT)
            optimiser.step()
            total += loss.item()
        partial = checkpoint.with_suffix(".part")
        torch.save((number + 1, model.state_dict(), optimiser.state_dict()), partial)
        partial.replace(checkpoint)
        minutes = time.process_time() / 60
        print(f"{name}: round {number + 1}, loss {total / len(batches):.4f}, {minutes:.1f} CPU-minutes", flush=True)
    weights.save(model, options.out / f"{name}.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TASKS, help="train one network instead of both")
    parser.add_argument("--rounds", type=int, default=1000, help="a round is 200 scenes (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="also names the checkpoint (default: %(default)s)")
    parser.add_argument("--start-from", type=Path, help="a folder of weights to go on from; give a new seed too")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, help="the folder for the finished weights")
    options = parser.parse_args()
    names = [options.only] if options.only else list(TASKS)
    # Networks this small gain little from threads, so each gets a process and a core.
    with multiprocessing.get_context("spawn").Pool(len(names)) as pool:
        pool.starmap(train, [(name, options) for name in names])


if __name__ == "__main__":
    main()
