"""Measures the library's built-in reader on scenes in the font families that training leaves out."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import alphabet, fonts, scenes
from .painter import Line

SCENES = 500
READ_IMAGES = ["cargo", "run", "--quiet", "-p", "rdp-ocr", "--example", "read_image", "--"]
CONFIDENCE_BANDS = [0, 0.5, 0.7, 0.9, 0.99, 1.01]


@dataclass(frozen=True)
class Outcome:
    drawn: str
    # The lines that were read in its place.
    read: list[str]
    confidence: float

    @property
    def is_exact(self) -> bool:
        """Letters that look alike in several scripts count as one."""
        return [text.translate(alphabet.FOLDING) for text in self.read] == [self.drawn.translate(alphabet.FOLDING)]


def _is_at(line: dict[str, Any], drawn: Line) -> bool:
    y = line["y"] + line["height"] / 2
    overlap = min(line["x"] + line["width"], drawn.right) - max(line["x"], drawn.left)
    return bool(overlap > 1 and drawn.baseline - drawn.capital_height <= y <= drawn.baseline + 1)


def read(pictures: list[NDArray[np.uint8]]) -> list[list[dict[str, Any]]]:
    """The lines that the library reads in each picture."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{number}.bmp" for number in range(len(pictures))]
        for pixels, file in zip(pictures, files, strict=True):
            Image.fromarray(pixels).save(file)
        printed = subprocess.run([*READ_IMAGES, *files], stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(picture)["lines"] for picture in printed.splitlines()]


def _outcomes(scene: scenes.Scene, lines: list[dict[str, Any]]) -> list[Outcome]:
    outcomes = []
    for drawn in filter(scene.shows_whole, scene.lines):
        if drawn.text and alphabet.is_readable(drawn.text) and not drawn.is_clipped:
            there = [line for line in lines if _is_at(line, drawn)]
            confidence = min((line["confidence"] for line in there), default=0)
            outcomes.append(Outcome(drawn.text, [line["text"] for line in there], confidence))
    return outcomes


def _report(name: str, outcomes: list[Outcome]) -> None:
    share = sum(outcome.is_exact for outcome in outcomes) / max(len(outcomes), 1)
    print(f"{name}: {len(outcomes)} lines, {share:.1%} exact")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="print each line that was misread")
    options = parser.parse_args()
    random = Random("measuring")
    drawn = [scenes.draw(random, scenes.choose_pens(random, fonts.HELD_OUT)) for _ in range(SCENES)]
    readings = read([scene.pixels for scene in drawn])
    outcomes = [outcome for pair in zip(drawn, readings, strict=True) for outcome in _outcomes(*pair)]
    for outcome in outcomes:
        if options.errors and not outcome.is_exact:
            print(repr(outcome.drawn), outcome.read, f"{outcome.confidence:.2f}")
    _report("All", outcomes)
    for low, high in pairwise(CONFIDENCE_BANDS):
        _report(f"With a confidence from {low}", [outcome for outcome in outcomes if low <= outcome.confidence < high])


if __name__ == "__main__":
    main()
