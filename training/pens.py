"""Turning text into coverage the ways that screens do: ClearType, grey antialiasing and none."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random

import freetype
import numpy as np
from numpy.typing import NDArray

from . import fonts

Floats = NDArray[np.float32]

# Glyphs are drawn three times as wide, one column for each of a pixel's colours.
SUBPIXELS = 3
# FreeType's fixed-point units.
ONE_PIXEL = 64
ONE_IN_A_MATRIX = 0x10000
HINTING = {
    "none": freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP,
    "vertical": freetype.FT_LOAD_TARGET_LIGHT | freetype.FT_LOAD_NO_BITMAP,
    "font's own": freetype.FT_LOAD_NO_BITMAP,
    "full": freetype.FT_LOAD_TARGET_MONO | freetype.FT_LOAD_NO_BITMAP,
    "bitmap": freetype.FT_LOAD_TARGET_MONO,
}
# Windows' filter, FreeType's, and a sharper one with stronger fringes.
CLEARTYPE_FILTERS = [
    (1.0, 1.0, 1.0),
    (1.0, 1.0, 1.0),
    (0.1, 0.9, 1.0, 0.9, 0.1),
    (1.0, 2.0, 3.0, 2.0, 1.0),
    (1.0, 2.0, 1.0),
]
SIZES = {10: 4, 11: 20, 12: 26, 13: 17, 14: 8, 15: 8, 16: 5, 18: 4, 20: 2, 21: 1, 24: 3, 27: 1, 30: 1, 36: 1, 48: 1}


@dataclass(frozen=True)
class Glyph:
    coverage: NDArray[np.uint8]
    # In subpixels from the pen's position.
    left: int
    advance: float
    # Rows above the baseline.
    top: int


def _load(path: Path, size: int, hinting: str, character: str) -> freetype.GlyphSlot:
    face = fonts.face_of(path)
    is_bitmap = hinting == "bitmap"
    if face.is_scalable:
        face.set_pixel_sizes(0, size)
    else:
        face.select_size([strike.y_ppem // ONE_PIXEL for strike in face.available_sizes].index(size))
    widening = ONE_IN_A_MATRIX * (1 if is_bitmap else SUBPIXELS)
    face.set_transform(freetype.Matrix(widening, 0, 0, ONE_IN_A_MATRIX), freetype.Vector(0, 0))
    face.load_char(character, HINTING[hinting])
    face.glyph.render(freetype.FT_RENDER_MODE_MONO if is_bitmap else freetype.FT_RENDER_MODE_NORMAL)
    return face.glyph


@lru_cache(maxsize=400_000)
def _glyph(path: Path, size: int, hinting: str, character: str) -> Glyph:
    slot = _load(path, size, hinting, character)
    bitmap = slot.bitmap
    coverage: NDArray[np.uint8] = np.array(bitmap.buffer, np.uint8).reshape(bitmap.rows, bitmap.pitch)
    if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_MONO:
        coverage = np.unpackbits(coverage, axis=1) * np.uint8(255)
    widening = SUBPIXELS if hinting == "bitmap" else 1
    coverage = coverage[:, : bitmap.width].repeat(widening, axis=1)
    return Glyph(coverage, slot.bitmap_left * widening, slot.advance.x * widening / ONE_PIXEL, slot.bitmap_top)


@dataclass(frozen=True)
class Writing:
    """One line of text, before it has colours."""

    text: str
    # Rows, columns, and red, green and blue, from 0 to 1.
    coverage: Floats
    # The row below the one that letters stand on.
    baseline: int
    # The columns of the ink, and those at which each character begins and the last one ends.
    ink: range
    edges: list[int]


@dataclass(frozen=True)
class Pen:
    font: Path
    size: int
    hinting: str
    # Without one, all three colours of a pixel get the same coverage.
    cleartype_filter: tuple[float, ...] | None
    # GDI starts every glyph on a whole pixel, and DirectWrite does not.
    whole_advances: bool
    # Added to each advance, in subpixels.
    tracking: float
    # Above 1, strokes are thinner, as on Windows.
    gamma: float

    @staticmethod
    def choose(random: Random, font: Path) -> "Pen":
        (size,) = random.choices(list(SIZES), list(SIZES.values()))
        (hinting,) = random.choices(list(HINTING), [2, 3, 4, 3, 2])
        face = fonts.face_of(font)
        if not face.is_scalable:
            size = random.choice(face.available_sizes).y_ppem // ONE_PIXEL
        # Some fonts with outlines, such as Tahoma, have bitmaps for their small sizes too.
        if not face.is_scalable or (face.num_fixed_sizes > 0 and random.random() < 0.4):
            hinting = "bitmap"
        is_smooth = hinting != "bitmap"
        return Pen(
            font,
            size,
            hinting,
            cleartype_filter=random.choice(CLEARTYPE_FILTERS) if is_smooth and random.random() < 0.7 else None,
            whole_advances=hinting in ("bitmap", "full") or random.random() < 0.5,
            tracking=random.choice([0, 0, 0, random.uniform(-0.08, 0.1) * size]) if is_smooth else 0,
            gamma=random.uniform(0.65, 1.45),
        )

    @cached_property
    def capital_height(self) -> int:
        has_capitals = "H" in fonts.characters_of(self.font)
        if not has_capitals:
            return round(0.7 * self.size)
        glyph = self._glyph("H")
        rows = glyph.coverage.max(axis=1)
        return int((rows > rows.max() / 2).sum())

    @property
    def space_width(self) -> float:
        return self._glyph(" ").advance / SUBPIXELS

    def _glyph(self, character: str) -> Glyph:
        return _glyph(self.font, self.size, self.hinting, character)

    def _positions(self, glyphs: list[Glyph]) -> list[float]:
        positions = [0.0]
        for glyph in glyphs:
            advance = glyph.advance + self.tracking
            if self.whole_advances:
                advance = round(advance / SUBPIXELS) * SUBPIXELS
            positions.append(positions[-1] + advance)
        return positions

    def fit(self, text: str, width: int) -> str:
        """As much of the text as fits into so many pixels."""
        ends = self._positions([self._glyph(character) for character in text])[1:]
        return text[: sum(end <= width * SUBPIXELS for end in ends)].strip()

    def write(self, text: str) -> Writing | None:
        """`None` if the font draws nothing for one of the characters."""
        glyphs = [self._glyph(character) for character in text]
        if not text or any(not glyph.coverage.any() for glyph, c in zip(glyphs, text, strict=True) if c != " "):
            return None
        margin = SUBPIXELS * self.size
        positions = [round(position) + margin for position in self._positions(glyphs)]
        baseline = max(glyph.top for glyph in glyphs)
        height = baseline + max(len(glyph.coverage) - glyph.top for glyph in glyphs)
        width = (positions[-1] + margin) // SUBPIXELS
        wide = np.zeros((height, width * SUBPIXELS), np.float32)
        for glyph, position in zip(glyphs, positions, strict=False):
            rows, columns = glyph.coverage.shape
            top = baseline - glyph.top
            left = position + glyph.left
            wide[top : top + rows, left : left + columns] += glyph.coverage
        coverage = self._filtered(np.minimum(wide / 255, 1)) ** np.float32(self.gamma)
        inked = np.flatnonzero(coverage[:, :, 1].max(axis=0) > 0.15)
        if inked.size == 0:
            return None
        edges = [round(position / SUBPIXELS) for position in positions]
        return Writing(text, coverage, baseline, range(inked[0], inked[-1] + 1), edges)

    def _filtered(self, wide: Floats) -> Floats:
        shape = (len(wide), -1, SUBPIXELS)
        if self.cleartype_filter is None:
            grey: Floats = wide.reshape(shape) @ np.full((SUBPIXELS, 3), 1 / SUBPIXELS, np.float32)
            return grey
        # Each row ends in an empty margin, so the rows can be filtered as one.
        weights = np.array(self.cleartype_filter, np.float32) / np.float32(sum(self.cleartype_filter))
        return np.convolve(wide.ravel(), weights, "same").astype(np.float32).reshape(shape)
