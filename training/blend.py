"""Averages a network's committed weights with those of a run that started from them.

Such a mean often keeps what the run has learned, and what it has forgotten too.
"""

import argparse
from pathlib import Path

import numpy as np

from . import weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("newer", type=Path, help="the run's file, such as finder.npz")
    parser.add_argument("--share", type=float, default=0.5, help="how much the run's weights count")
    options = parser.parse_args()
    committed = weights.FOLDER / options.newer.name
    older = dict(np.load(committed))
    newer = np.load(options.newer)
    for name, values in older.items():
        mean = (1 - options.share) * values.astype(np.float32) + options.share * newer[name].astype(np.float32)
        older[name] = mean.astype(values.dtype)
    np.savez(committed, **older)


if __name__ == "__main__":
    main()
