"""Trains the networks on scenes that are drawn as they are needed, so that none is seen twice."""

import argparse
import statistics
import time
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.utils.data import DataLoader

from . import controls, finder, fonts, judge, materials, recognizer, scenes, weights
from .learner import Learner

CHECKPOINTS = materials.CACHE
# The networks of each run. The judge starts from the trained recognizer, and the finder of controls has other scenes.
RUNS = {
    "reader": {"finder": finder, "recognizer": recognizer},
    "judge": {"judge": judge},
    "controls": {"controls": controls},
}
# Glyphs are slow to draw for the first time, so each choice of pens draws several scenes.
PEN_CHOICES_PER_ROUND = 100
SCENES_PER_CHOICE = 2
# The finder needs less training than the recognizer.
FINDER_SCENES_PER_ROUND = 120
# The learning rate rises over the first rounds, stays level, and falls to nothing over this share of all rounds.
WARM_UP_ROUNDS = 3
FALLING_SHARE = 0.6
# A few forms differ too much for the statistics of their batch, so the finder of controls soon keeps to fixed ones.
ROUNDS_WITH_BATCH_STATISTICS = 30


class Rounds:
    """The batches of each round. Each has a seed of its own, so a stopped run goes on as if it had not been."""

    def __init__(self, seed: int, run: str) -> None:
        self.seed = seed
        self.run = run

    def __getitem__(self, number: int) -> dict[str, list[Any]]:
        random = Random(f"{self.seed} {number}")
        if self.run == "controls":
            return {"controls": controls.batches(random, PEN_CHOICES_PER_ROUND * SCENES_PER_CHOICE)}
        if self.run == "judge":
            return {"judge": judge.batches(random, PEN_CHOICES_PER_ROUND * SCENES_PER_CHOICE)}
        choices = [scenes.choose_pens(random, fonts.TRAINED) for _ in range(PEN_CHOICES_PER_ROUND)]
        drawn = [scenes.draw(random, pens) for _ in range(SCENES_PER_CHOICE) for pens in choices]
        return {
            "finder": finder.batches(random, drawn[:FINDER_SCENES_PER_ROUND]),
            "recognizer": recognizer.batches(random, drawn),
        }


def share_of_learning_rate(rounds_done: float, rounds: int) -> float:
    return min(1, 0.02 + rounds_done / WARM_UP_ROUNDS, (1 - rounds_done / rounds) / FALLING_SHARE)


def train(options: argparse.Namespace) -> None:
    # Networks this small gain little from threads, so the second core draws the scenes.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(options.seed)
    networks = RUNS[options.run]
    learners = {name: Learner(module.Network(), module.loss) for name, module in networks.items()}
    checkpoint = CHECKPOINTS / f"{options.run}-{options.seed}.checkpoint"
    rounds_done = 0
    if checkpoint.exists():
        rounds_done, states = torch.load(checkpoint)
        for name, learner in learners.items():
            learner.restore(states[name])
    elif options.start_from:
        for name, learner in learners.items():
            weights.load(learner.model, options.start_from / f"{name}.npz")
    elif options.run == "judge":
        trained = recognizer.Network()
        weights.load(trained, weights.FOLDER / "recognizer.npz")
        learners["judge"].model.start_from(trained)

    numbers = range(rounds_done, options.rounds)
    drawing = Rounds(options.seed, options.run)
    # The judge learns faster than one core draws.
    workers = 2 if options.run == "judge" else 1
    rounds = DataLoader(drawing, batch_size=None, sampler=numbers, num_workers=workers, collate_fn=dict)
    for number, batches in zip(numbers, rounds, strict=True):
        share = share_of_learning_rate(number + 0.5, options.rounds)
        report = f"round {number + 1}, {time.process_time() / 60:.1f} CPU-minutes without drawing"
        for name, learner in learners.items():
            learner.model.train(options.run != "controls" or number < ROUNDS_WITH_BATCH_STATISTICS)
            losses = [learner.step(batch, share, options.bfloat16) for batch in batches[name]]
            report += f", {name}'s loss {statistics.mean(losses):.4f}"
        partial = checkpoint.with_suffix(".part")
        torch.save((number + 1, {name: learner.state() for name, learner in learners.items()}), partial)
        partial.replace(checkpoint)
        print(report, flush=True)
    for name, learner in learners.items():
        weights.save(learner.model, options.out / f"{name}.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1700, help="a round is 200 scenes (default: %(default)s)")
    parser.add_argument("run", nargs="?", choices=RUNS, default="reader", help="what to train (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="also names the checkpoint (default: %(default)s)")
    parser.add_argument("--bfloat16", action="store_true", help="twice as fast where the processor has AVX-512 BF16")
    parser.add_argument("--start-from", type=Path, help="a folder of weights to go on from; give a new seed too")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, help="the folder for the finished weights")
    train(parser.parse_args())


if __name__ == "__main__":
    main()
