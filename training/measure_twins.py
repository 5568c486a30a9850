"""Measures how the library tells a zero in a number from an `O` in its place, font by font."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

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
SAMPLES = 200
# A search believes a reading from this confidence on.
SURE = 0.8
MARGIN = 12
WIDTH = 200


class Setting(NamedTuple):
    name: str
    prefix: str
    # How many other numbers, each with a zero, stand under it.
    others: int


SETTINGS = [Setting("alone", "", 0), Setting("after INV-", "INV-", 0), Setting("in a list", "", 7)]


def _picture(random: Random, font: Path, texts: list[str]) -> NDArray[np.uint8]:
    hinting = random.choice(["vertical", "font's own", "full"])
    cleartype_filter = random.choice([None, *CLEARTYPE_FILTERS])
    pen = Pen(font, random.randint(11, 15), hinting, cleartype_filter, whole_advances=random.random() < 0.5)
    rows = []
    for text in texts:
        writing = pen.write(random, text)
        assert writing is not None
        rows.append(np.pad(writing.coverage, [(MARGIN, MARGIN), (0, WIDTH - writing.coverage.shape[1]), (0, 0)]))
    return np.asarray(255 * (1 - np.concatenate(rows).clip(0, 1)), np.uint8)


def _number(random: Random, oval: str) -> str:
    """It has five other digits, none of them a zero."""
    characters = random.choices("123456789", k=5)
    characters.insert(random.randint(1, 5), oval)
    return "".join(characters)


def _outcomes(random: Random, font: Path, setting: Setting, oval: str) -> Counter[str]:
    """Only the first line of each picture is judged."""
    texts = [setting.prefix + _number(random, oval) for _ in range(SAMPLES)]
    pictures = [
        _picture(random, font, [text, *(_number(random, "0") for _ in range(setting.others))]) for text in texts
    ]
    outcomes = Counter[str]()
    for text, picture, lines in zip(texts, pictures, measure.read(pictures), strict=True):
        first = [line for line in lines if line["y"] < len(picture) / (setting.others + 1)]
        is_sure = all(line["confidence"] >= SURE for line in first)
        is_right = [line["text"] for line in first] == [text]
        outcomes["doubted" if not is_sure else "right" if is_right else "wrong"] += 1
    return outcomes


def main() -> None:
    random = Random("twins")
    for package, name in FONTS:
        for setting in SETTINGS:
            report = f"{name}, {setting.name}:"
            for oval in "0O":
                outcomes = _outcomes(random, fonts.path_of(package, name), setting, oval)
                report += f" {oval} is {outcomes['doubted'] / SAMPLES:.1%} doubted"
                report += f" and {outcomes['wrong'] / SAMPLES:.1%} wrong;"
            print(report)


if __name__ == "__main__":
    main()
