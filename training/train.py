"""Trains the networks on scenes that are drawn as they are needed."""

import argparse
import statistics
import time
from pathlib import Path

import torch

from . import controls, finder, judge, materials, recognizer, supply, weights
from .learner import Learner

CHECKPOINTS = materials.CACHE
SECONDS_BETWEEN_CHECKPOINTS = 20
# The networks of each run. The judge starts from the trained recognizer, and the finder of controls has other scenes.
RUNS = {
    "reader": {"finder": finder, "recognizer": recognizer},
    "judge": {"judge": judge},
    "controls": {"controls": controls},
}
# The learning rate rises over the first share of a run, stays level, and falls to nothing over the last.
RISING_SHARE = 0.005
FALLING_SHARE = 0.6
# A few forms differ too much for the statistics of their batch. So in batches under this size, the finder of controls
# keeps to fixed statistics after the first share of its run.
LEAST_SIZE_FOR_STATISTICS = 8
SHARE_WITH_STATISTICS = 0.015


def share_of_learning_rate(progress: float) -> float:
    return min(1, 0.02 + progress / RISING_SHARE, (1 - progress) / FALLING_SHARE)


def _start(learners: dict[str, Learner], folder: Path | None) -> None:
    """Without a folder of weights, the judge starts from the recognizer, and the others from nothing."""
    for name, learner in learners.items():
        if folder:
            weights.load(learner.model, folder / f"{name}.npz")
        elif name == "judge":
            trained = recognizer.Network()
            weights.load(trained, weights.FOLDER / "recognizer.npz")
            learner.model.start_from(trained)


def _save(checkpoint: Path, rounds_done: int, learners: dict[str, Learner]) -> None:
    partial = checkpoint.with_suffix(".part")
    torch.save((rounds_done, {name: learner.state() for name, learner in learners.items()}), partial)
    partial.replace(checkpoint)


def train(options: argparse.Namespace) -> None:
    # Networks this small gain little from threads, so the other cores draw the scenes.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(options.seed)
    networks = RUNS[options.run]
    learners = {name: Learner(module.Network(), module.loss, options.device) for name, module in networks.items()}
    checkpoint = CHECKPOINTS / f"{options.run}-{options.seed}.checkpoint"
    rounds_done = 0
    if checkpoint.exists():
        rounds_done, states = torch.load(checkpoint, options.device)
        for name, learner in learners.items():
            learner.restore(states[name])
    else:
        _start(learners, options.start_from)

    rounds = supply.Rounds(options.seed, options.run, options.batch_size)
    new_rounds = rounds.drawn(range(rounds_done, options.rounds), options.workers, options.device)
    started = saved = time.monotonic()
    for count, (batches, is_new) in enumerate(supply.with_replays(new_rounds, options.replays), rounds_done):
        rounds_done += is_new
        minutes = (time.monotonic() - started) / 60
        progress = max((rounds_done - 0.5) / options.rounds, minutes / options.minutes)
        if progress >= 1:
            break
        torch.manual_seed(options.seed + count)
        is_small = options.run == "controls" and options.batch_size < LEAST_SIZE_FOR_STATISTICS
        share = options.rate * share_of_learning_rate(progress)
        report = f"round {rounds_done}, {minutes:.1f} minutes"
        for name, learner in learners.items():
            learner.model.train(not is_small or progress < SHARE_WITH_STATISTICS)
            losses = [learner.step(batch, share, options.bfloat16) for batch in batches[name]]
            report += f", {name}'s loss {statistics.mean(map(float, losses)):.4f}"
        print(report if is_new else f"{report} (replayed)", flush=True)
        if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, rounds_done, learners)
            saved = time.monotonic()
    _save(checkpoint, rounds_done, learners)
    for name, learner in learners.items():
        weights.save(learner.model, options.out / f"{name}.npz")


def parsed(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("run", nargs="?", choices=RUNS, default="reader", help="what to train")
    parser.add_argument("--rounds", type=int, default=1700, help="a round is 200 scenes, or more for large batches")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="end after so long, if that is sooner")
    parser.add_argument("--seed", type=int, default=0, help="also names the checkpoint")
    parser.add_argument("--bfloat16", action="store_true", help="twice as fast on a GPU, or with AVX-512 BF16")
    parser.add_argument("--device", default="cpu", help="`cuda` for a GPU")
    parser.add_argument("--workers", type=int, default=1, help="the processes that draw")
    parser.add_argument("--batch-size", type=int, default=1, help="in multiples of what suits one core")
    parser.add_argument("--replays", type=int, default=0, help="how often a round may be shown again on average")
    parser.add_argument("--rate", type=float, default=1, help="multiplies the learning rate")
    parser.add_argument("--start-from", type=Path, help="a folder of weights to go on from; give a new seed too")
    parser.add_argument("--out", type=Path, default=weights.FOLDER, help="the folder for the finished weights")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    train(parsed())
