"""Measures trained weights on scenes in the font families that training leaves out."""

import argparse
from pathlib import Path
from random import Random
from typing import Any

from . import alphabet, fonts, scenes, weights
from .read import Reader

SCENES = 200
SURE = 0.9


def _is_at(read: dict[str, Any], drawn: scenes.Line) -> bool:
    x = read["x"] + read["width"] / 2
    y = read["y"] + read["height"] / 2
    return bool(drawn.left <= x <= drawn.right and drawn.baseline - drawn.capital_height <= y <= drawn.baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=weights.FOLDER)
    parser.add_argument("--errors", action="store_true", help="print each line that was misread")
    options = parser.parse_args()
    reader = Reader(options.weights)
    random = Random("measuring")
    total = exact = sure_but_wrong = 0
    for _ in range(SCENES):
        scene = scenes.draw(random, scenes.choose_pens(random, fonts.HELD_OUT))
        lines = reader.read(scene.pixels)
        for drawn in filter(scene.shows_whole, scene.lines):
            if not drawn.text or not alphabet.is_readable(drawn.text):
                continue
            there = [line for line in lines if _is_at(line, drawn)]
            is_exact = [alphabet.encode(line["text"]) for line in there] == [alphabet.encode(drawn.text)]
            total += 1
            exact += is_exact
            sure_but_wrong += not is_exact and any(line["confidence"] > SURE for line in there)
            if options.errors and not is_exact:
                print(repr(drawn.text), [(line["text"], round(line["confidence"], 2)) for line in there])
    print(f"{total} lines: {exact / total:.1%} exact, {sure_but_wrong / total:.1%} sure but wrong")


if __name__ == "__main__":
    main()
