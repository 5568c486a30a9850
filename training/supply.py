"""The rounds of batches that the networks learn from."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any

from torch.utils.data import DataLoader

from . import controls, finder, fonts, judge, recognizer, scenes

# The batches of each network.
Round = dict[str, list[Any]]

# Glyphs are slow to draw for the first time, so each choice of pens draws several scenes.
PEN_CHOICES_PER_ROUND = 50
SCENES_PER_CHOICE = 4
# The finder needs less training than the recognizer.
FINDERS_SHARE_OF_SCENES = 0.6
# A round has to fill several batches, so from this size of a batch on it grows with them.
LARGEST_SIZE_IN_A_ROUND = 4
# So many rounds are kept to be shown again.
KEPT_ROUNDS = 60


class Rounds:
    """Each has a seed of its own, so a stopped run goes on as if it had not been."""

    def __init__(self, seed: int, run: str, size: int) -> None:
        self.seed = seed
        self.run = run
        self.size = size

    def __getitem__(self, number: int) -> Round:
        random = Random(f"{self.seed} {number}")
        choices = PEN_CHOICES_PER_ROUND * max(1, self.size // LARGEST_SIZE_IN_A_ROUND)
        if self.run == "controls":
            return {"controls": controls.batches(random, choices * SCENES_PER_CHOICE, self.size)}
        if self.run == "judge":
            return {"judge": judge.batches(random, choices * SCENES_PER_CHOICE, self.size)}
        chosen = [scenes.choose_pens(random, fonts.TRAINED) for _ in range(choices)]
        drawn = [scenes.draw(random, pens) for _ in range(SCENES_PER_CHOICE) for pens in chosen]
        return {
            "finder": finder.batches(random, drawn[: round(FINDERS_SHARE_OF_SCENES * len(drawn))], self.size),
            "recognizer": recognizer.batches(random, drawn, self.size),
        }

    def drawn(self, numbers: range, workers: int, device: str) -> Iterator[Round]:
        """Other processes draw them."""
        loader = DataLoader(self, batch_size=None, sampler=numbers, num_workers=workers)
        return ({name: [_moved(batch, device) for batch in batches] for name, batches in one.items()} for one in loader)


def _moved(batch: Any, device: str) -> Any:
    """A copy, since each tensor that a worker shares holds a file open."""
    return batch._make(part.to(device, copy=True) for part in batch)


def with_replays(new_rounds: Iterator[Round], most_for_each: int) -> Iterator[tuple[Round, bool]]:
    """Gives each round with whether it is new.

    A GPU learns far faster than the cores draw. So while no new round is ready, a recent one is given again.
    """
    random = Random(0)
    kept: deque[Round] = deque(maxlen=KEPT_ROUNDS if most_for_each else 0)
    replays_left = 0
    with ThreadPoolExecutor(1) as fetcher:
        coming = fetcher.submit(next, new_rounds, None)
        while True:
            if replays_left and not coming.done():
                replays_left -= 1
                yield random.choice(kept), False
            elif (new := coming.result()) is not None:
                coming = fetcher.submit(next, new_rounds, None)
                kept.append(new)
                replays_left += most_for_each
                yield new, True
            else:
                return
