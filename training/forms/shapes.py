"""Rounded boxes, strokes and arrows on a canvas."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ..canvas import Box, Canvas
from ..pens import Floats

Points = list[tuple[float, float]]
SMOOTHING = 4


@dataclass(frozen=True)
class Face:
    """How a box is filled and framed."""

    top: Floats
    bottom: Floats
    border: Floats | None = None
    radius: float = 0
    # The lower edge, if it has a colour of its own.
    underline: Floats | None = None
    # The colours of a classic border from the outside in, each for the upper left and the lower right.
    bevels: tuple[tuple[Floats, Floats], ...] = ()
    # The gradient has a step in the middle, as in Windows 7.
    is_glossy: bool = False


def mixed(start: Floats, end: Floats, share: float) -> Floats:
    return np.asarray(start + (end - start) * np.float32(share), np.float32)


def _rounded(width: int, height: int, radius: float) -> Floats:
    radius = min(radius, width / 2, height / 2)
    coverage = np.ones((height, width, 1), np.float32)
    if radius <= 0.5:
        return coverage
    # Only the corners need arithmetic.
    side = min(math.ceil(radius), (min(width, height) + 1) // 2)
    outwards = np.maximum(radius - 0.5 - np.arange(side), 0)
    corner = (radius + 0.5 - np.hypot(outwards, outwards[:, None])).clip(0, 1)
    for turned in (coverage, coverage[::-1], coverage[:, ::-1], coverage[::-1, ::-1]):
        turned[:side, :side, 0] = corner
    return coverage


def draw_face(canvas: Canvas, box: Box, face: Face, thickness: int = 1) -> None:
    if min(box.width, box.height) <= 2 * thickness:
        return
    inner = box
    if face.border is not None:
        canvas.blend(box.left, box.top, _rounded(box.width, box.height, face.radius), face.border)
        inner = box.grown(-thickness, -thickness)
    shares = np.linspace(0, 1, inner.height, dtype=np.float32)
    if face.is_glossy:
        shares = np.asarray(0.4 * shares + 0.6 * (shares > 0.5), np.float32)
    rows = face.top + (face.bottom - face.top) * shares[:, None, None]
    paint = np.broadcast_to(rows, (inner.height, inner.width, 3))
    canvas.blend(inner.left, inner.top, _rounded(inner.width, inner.height, face.radius - (box != inner)), paint)
    if face.underline is not None:
        inset = round(min(face.radius, box.height / 2) / 2)
        canvas.fill(Box(box.left + inset, box.bottom - thickness, box.right - inset, box.bottom), face.underline)
    for depth, (upper_left, lower_right) in enumerate(face.bevels):
        canvas.bevel(box.grown(-depth, -depth), upper_left, lower_right)


def draw_strokes(canvas: Canvas, box: Box, strokes: list[Points], paint: Floats, weight: float, smooth: bool) -> None:
    """The points are shares of the box. With a weight of 0, each stroke is a filled polygon."""
    scale = SMOOTHING if smooth else 1
    picture = Image.new("L", (box.width * scale, box.height * scale))
    drawing = ImageDraw.Draw(picture)
    for stroke in strokes:
        points = [(x * (picture.width - 1), y * (picture.height - 1)) for x, y in stroke]
        if weight:
            drawing.line(points, fill=255, width=max(1, round(weight * scale)), joint="curve")
        else:
            drawing.polygon(points, fill=255)
    canvas.blend(box.left, box.top, np.asarray(picture.reduce(scale), np.float32)[:, :, None] / np.float32(255), paint)


def arrow(heading: str) -> Points:
    points = [(0.0, 0.25), (0.5, 0.75), (1.0, 0.25)]
    if heading in ("up", "left"):
        points = [(x, 1 - y) for x, y in points]
    return points if heading in ("up", "down") else [(y, x) for x, y in points]


def square(middle_x: int, middle_y: int, side: int) -> Box:
    left = middle_x - side // 2
    top = middle_y - side // 2
    return Box(left, top, left + side, top + side)
