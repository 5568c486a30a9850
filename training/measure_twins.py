"""Measures how the library tells a zero in a number from an `O` in its place, font by font."""

from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from . import fonts, measure
from .pens import CLEARTYPE_FILTERS, Pen

FONTS = [
    ("winstrap@0.5.12", "selawk.ttf"),
    ("fonts-wine", "tahoma.ttf"),
    ("fonts-liberation2", "LiberationSans-Regular.ttf"),
    ("fonts-crosextra-carlito", "Carlito-Regular.ttf"),
    ("fonts-dejavu-core", "DejaVuSans.ttf"),
    ("fonts-cantarell", "Cantarell-Regular.otf"),
    ("fonts-paratype", "PTS55F.ttf"),
    ("fonts-liberation2", "LiberationMono-Regular.ttf"),
    ("fonts-dejavu-core", "DejaVuSansMono.ttf"),
    ("fonts-hack", "Hack-Regular.ttf"),
    ("fonts-paratype", "PTM55F.ttf"),
]
PREFIXES = ["", "INV-"]
SAMPLES = 200
# A search believes a reading from this confidence on.
SURE = 0.8
MARGIN = 12


def _picture(random: Random, font: Path, text: str) -> NDArray[np.uint8]:
    hinting = random.choice(["vertical", "font's own", "full"])
    cleartype_filter = random.choice([None, *CLEARTYPE_FILTERS])
    pen = Pen(font, random.randint(11, 15), hinting, cleartype_filter, whole_advances=random.random() < 0.5)
    writing = pen.write(random, text)
    assert writing is not None
    coverage = np.pad(writing.coverage, [(MARGIN, MARGIN), (0, 0), (0, 0)])
    return np.asarray(255 * (1 - coverage.clip(0, 1)), np.uint8)


def _outcomes(random: Random, font: Path, prefix: str, oval: str) -> Counter[str]:
    """Each text has five other digits, none of them a zero."""
    texts = []
    for _ in range(SAMPLES):
        characters = random.choices("123456789", k=5)
        characters.insert(random.randint(1, 5), oval)
        texts.append(prefix + "".join(characters))
    outcomes = Counter[str]()
    for text, lines in zip(texts, measure.read([_picture(random, font, text) for text in texts]), strict=True):
        is_sure = all(line["confidence"] >= SURE for line in lines)
        is_right = [line["text"] for line in lines] == [text]
        outcomes["doubted" if not is_sure else "right" if is_right else "wrong"] += 1
    return outcomes


def main() -> None:
    random = Random("twins")
    for package, name in FONTS:
        for prefix in PREFIXES:
            report = f"{name}, after {prefix!r}:"
            for oval in "0O":
                outcomes = _outcomes(random, fonts.path_of(package, name), prefix, oval)
                report += f" {oval} is {outcomes['doubted'] / SAMPLES:.1%} doubted"
                report += f" and {outcomes['wrong'] / SAMPLES:.1%} wrong;"
            print(report)


if __name__ == "__main__":
    main()
