"""Reads screenshots with trained weights, and writes their lines in the form that tests/ocr/score.py takes."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from . import finder, recognizer, scripts, weights
from .scenes import Line


class Reader:
    def __init__(self, folder: Path) -> None:
        self.finder = self._loaded(finder.network(), folder / "finder.npz")
        self.recognizer = self._loaded(recognizer.network(), folder / "recognizer.npz")

    @staticmethod
    def _loaded(model: nn.Module, path: Path) -> nn.Module:
        weights.load(model, path)
        return model.eval().requires_grad_(False).to(memory_format=torch.channels_last)

    def read(self, pixels: NDArray[np.uint8]) -> list[dict[str, Any]]:
        places = finder.find(self.finder, pixels)
        readings = [recognizer.read(self.recognizer, recognizer.strip(pixels, place)) for place in places]
        on_screen = scripts.evidence(" ".join(text for text, _ in readings))
        return [
            {"text": scripts.unfold(text, on_screen), "confidence": confidence, **_box(place)}
            for place, (text, confidence) in zip(places, readings, strict=True)
            if text
        ]


def _box(line: Line) -> dict[str, int]:
    return {
        "x": round(line.left),
        "y": round(line.baseline - line.capital_height),
        "width": round(line.right - line.left),
        "height": round(1.25 * line.capital_height),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("screenshots", type=Path, help="a folder of PNG files")
    parser.add_argument("out", type=Path, help="the folder that gets a JSON file for each")
    parser.add_argument("--weights", type=Path, default=weights.FOLDER)
    options = parser.parse_args()
    reader = Reader(options.weights)
    options.out.mkdir(parents=True, exist_ok=True)
    for path in sorted(options.screenshots.glob("*.png")):
        with Image.open(path) as picture:
            lines = reader.read(np.array(picture.convert("RGB")))
        (options.out / f"{path.stem}.json").write_text(json.dumps({"lines": lines}, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    main()
