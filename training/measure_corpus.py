"""Measures the built-in reader on the corpus of business screens, written anew in fonts that training leaves out."""

import argparse
import importlib.util
import json
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import fonts, measure
from .canvas import Box, Canvas
from .pens import CLEARTYPE_FILTERS, Floats, Pen

SCREENS = Path(__file__).parent.parent / "tests" / "ocr"
Item = dict[str, Any]


def _scorer() -> Callable[[Item, list[Item]], bool]:
    """The corpus's own rule for whether an item is found."""
    specification = importlib.util.spec_from_file_location("score", SCREENS / "score.py")
    assert specification is not None and specification.loader is not None
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    located: Callable[[Item, list[Item]], bool] = module.located
    return located


def _pen(font: Path, truth: dict[str, Any]) -> Pen:
    smoothing = truth["antialiasing"]
    hinting = "bitmap" if smoothing == "mono" else "vertical"
    return Pen(font, truth["font_px"], hinting, CLEARTYPE_FILTERS[2] if smoothing == "lcd" else None)


def _paper_and_ink(pixels: Floats) -> tuple[Floats, Floats]:
    colours = pixels.reshape(-1, 3)
    paper = np.median(colours, axis=0).astype(np.float32)
    return paper, colours[np.abs(colours - paper).sum(1).argmax()].copy()


def _rewritten(screen: Path, font: Path) -> tuple[NDArray[np.uint8], list[Item]]:
    """A text that is too wide for its place in the new font is cut short by whole words, or left out."""
    truth = json.loads(screen.with_suffix(".json").read_text("utf-8"))
    canvas = Canvas(truth["width"], truth["height"])
    canvas.pixels[:] = np.asarray(Image.open(screen).convert("RGB"))
    pen = _pen(font, truth)
    items = []
    for item in truth["items"]:
        box = Box(item["x"], item["y"], item["x"] + item["width"], item["y"] + item["height"])
        paper, ink = _paper_and_ink(canvas.view(box))
        canvas.fill(box.grown(1, 0), paper)
        words = item["text"].split()
        while words and pen.fit(" ".join(words), box.width + 2) != " ".join(words):
            words.pop()
        text = " ".join(words)
        writing = pen.write(Random(0), text) if fonts.characters_of(font).issuperset(text) else None
        if writing:
            baseline = (box.top + box.bottom + pen.capital_height) // 2
            canvas.blend(box.left - writing.ink.start, baseline - writing.baseline, writing.coverage, ink)
            items.append(item | {"text": text, "width": len(writing.ink)})
    return canvas.pixels.round().astype(np.uint8), items


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="print each item that was not found")
    options = parser.parse_args()
    is_found = _scorer()
    screens = [screen for screen in sorted((SCREENS / "corpus").glob("*.png")) if screen.stem != "cjk"]
    all_outcomes = []
    for font in [fonts.path_of(family.package, name) for family in fonts.HELD_OUT for name in family.files]:
        pictures, truths = zip(*(_rewritten(screen, font) for screen in screens), strict=True)
        outcomes = []
        for screen, items, lines in zip(screens, truths, measure.read(list(pictures)), strict=True):
            for item in items:
                outcomes.append(is_found(item, lines))
                if options.errors and not outcomes[-1]:
                    near = [
                        line for line in lines if abs(line["y"] - item["y"]) < 7 and abs(line["x"] - item["x"]) < 30
                    ]
                    print(f"  {screen.stem}: {item['text']!r}", [(line["text"], line["confidence"]) for line in near])
        print(f"{font.name}: {np.mean(outcomes):.2%} of {len(outcomes)} items found")
        all_outcomes += outcomes
    print(f"All: {np.mean(all_outcomes):.2%} of {len(all_outcomes)} items found")


if __name__ == "__main__":
    main()
