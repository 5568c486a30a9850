"""Turning text into coverage the ways that screens do: ClearType, grey antialiasing and none."""

import ctypes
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
# In many fonts these letters touch the next one.
OVERHANGING = "rftkvгт"
# Other characters whose shapes some typefaces give to these: a flat-topped 3, and an a and a g of one storey.
OTHER_SHAPES = {"3": "\u01b7", "a": "\u0251", "g": "\u0261"}
# How often each size in pixels is drawn.
SIZES = {9: 1, 10: 4, 11: 22, 12: 26, 13: 19, 14: 8, 15: 8, 16: 5, 17: 1, 18: 4, 20: 2, 22: 1, 24: 3, 27: 1, 30: 1}
SIZES |= {36: 1, 48: 1}


@dataclass(frozen=True, slots=True)
class Glyph:
    coverage: NDArray[np.uint8]
    # In subpixels from the pen's position.
    left: int
    advance: float
    # Rows above the baseline.
    top: int
    is_blank: bool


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


@lru_cache(maxsize=1_500_000)
def _glyph(path: Path, size: int, hinting: str, character: str) -> Glyph:
    slot = _load(path, size, hinting, character)
    bitmap = slot.bitmap
    # The public `buffer` makes a list, which takes longer than drawing the glyph.
    data = ctypes.string_at(bitmap._FT_Bitmap.buffer, bitmap.rows * bitmap.pitch)
    coverage: NDArray[np.uint8] = np.frombuffer(data, np.uint8).reshape(bitmap.rows, bitmap.pitch)
    if bitmap.pixel_mode == freetype.FT_PIXEL_MODE_MONO:
        coverage = np.unpackbits(coverage, axis=1) * np.uint8(255)
    widening = SUBPIXELS if hinting == "bitmap" else 1
    coverage = coverage[:, : bitmap.width].repeat(widening, axis=1)
    advance = slot.advance.x * widening / ONE_PIXEL
    return Glyph(coverage, slot.bitmap_left * widening, advance, slot.bitmap_top, is_blank=not coverage.any())


@dataclass(frozen=True)
class Writing:
    """One line of text, before it has colours."""

    text: str
    # Rows, columns, and red, green and blue, from 0 to 1.
    coverage: Floats
    # The row below the one that letters stand on.
    baseline: int
    # The columns of the ink.
    ink: range
    # The columns at which each character begins and the last one ends.
    edges: list[int]
    # The left and right edge of each character's ink, or of a space's room.
    spans: list[tuple[float, float]]


@dataclass(frozen=True)
class Distortion:
    """Makes a typeface into one that does not exist, so that the networks learn more than the ones that do."""

    stretch: float = 1
    # Columns to the right for each row upwards.
    slant: float = 0
    # From -1 to 1, the subpixels by which upright strokes get thinner or bolder.
    weight: float = 0

    @staticmethod
    def choose(random: Random) -> "Distortion":
        return Distortion(
            stretch=random.uniform(0.84, 1.14) if random.random() < 0.25 else 1,
            slant=random.uniform(0.15, 0.25) if random.random() < 0.03 else 0,
            weight=random.uniform(-0.8, 0.8) if random.random() < 0.35 else 0,
        )

    def apply(self, wide: Floats, baseline: int) -> Floats:
        if self.weight:
            extreme = np.maximum if self.weight > 0 else np.minimum
            wide[:, 1:] += abs(self.weight) * (extreme(wide[:, 1:], wide[:, :-1]) - wide[:, 1:])
        if self.stretch == 1 and not self.slant:
            return wide
        rows, width = wide.shape
        columns = np.arange(SUBPIXELS * round(width * self.stretch / SUBPIXELS))
        shifts = self.slant * SUBPIXELS * (0.7 * baseline - np.arange(rows))
        sources = ((columns - shifts[:, None]) / self.stretch).clip(0, width - 1) + width * np.arange(rows)[:, None]
        moved: Floats = np.interp(sources, np.arange(wide.size), wide.ravel()).astype(np.float32)
        return moved


@dataclass(frozen=True)
class Pen:
    font: Path
    size: int
    hinting: str
    # Without one, all three colours of a pixel get the same coverage.
    cleartype_filter: tuple[float, ...] | None = None
    # GDI starts every glyph on a whole pixel, and DirectWrite does not.
    whole_advances: bool = True
    # Added to each advance, in subpixels.
    tracking: float = 0
    # The most subpixels by which a glyph is out of place. Hinting spaces letters unevenly.
    unevenness: float = 0
    # Taken off the advance of overhanging letters, in subpixels.
    crowding: float = 0
    # The characters that are drawn in their other shapes.
    reshaped: str = ""
    # Multiplies the width of a space.
    spacing: float = 1
    # Above 1, strokes are thinner, as on Windows.
    gamma: float = 1
    distortion: Distortion = Distortion()
    # Draws the characters that the font lacks.
    fallback: Path | None = None

    @staticmethod
    def choose(random: Random, font: Path) -> "Pen":
        (size,) = random.choices(list(SIZES), list(SIZES.values()))
        (hinting,) = random.choices(list(HINTING), [4, 7, 9, 7, 3])
        face = fonts.face_of(font)
        if not face.is_scalable:
            (strike, *others) = face.available_sizes
            size = random.choice([strike, strike, strike, *others]).y_ppem // ONE_PIXEL
        # Some fonts with outlines, such as Tahoma, have bitmaps for their small sizes too.
        if not face.is_scalable or (face.num_fixed_sizes > 0 and random.random() < 0.5):
            hinting = "bitmap"
        cleartype_filter = random.choice(CLEARTYPE_FILTERS)
        if hinting == "bitmap":
            # A bitmap under the filter looks like a font that is hinted as strongly as Microsoft's are.
            is_filtered = face.num_fixed_sizes > 0 and random.random() < 0.35
            crowding = random.choice([0, 0, 0, SUBPIXELS])
            gamma = random.uniform(0.7, 1.3)
            return Pen(font, size, hinting, cleartype_filter if is_filtered else None, crowding=crowding, gamma=gamma)
        available = [character for character, shape in OTHER_SHAPES.items() if shape in fonts.characters_of(font)]
        return Pen(
            font,
            size,
            hinting,
            cleartype_filter if random.random() < 0.7 else None,
            whole_advances=hinting == "full" or random.random() < 0.5,
            tracking=random.choice([0, 0, random.uniform(-0.13, 0.12) * size]),
            unevenness=random.choice([0, 0, 0, 1.4]),
            crowding=random.choice([0, 0, random.uniform(0, 0.2) * size]),
            reshaped="".join(character for character in available if random.random() < 0.15),
            spacing=random.choice([1, 1, random.uniform(0.85, 1.25)]),
            gamma=random.uniform(0.65, 1.45),
            distortion=Distortion.choose(random),
        )

    @cached_property
    def capital_height(self) -> int:
        rows = self._glyph("H").coverage.max(axis=1)
        return int((rows > rows.max() / 2).sum())

    @cached_property
    def space_width(self) -> float:
        return self._glyph(" ").advance * self.spacing * self.distortion.stretch / SUBPIXELS

    @cached_property
    def is_fixed_width(self) -> bool:
        return self._glyph("i").advance == self._glyph("M").advance

    def _glyph(self, character: str) -> Glyph:
        is_lacking = self.fallback and character not in fonts.characters_of(self.font)
        font = self.fallback if self.fallback and is_lacking else self.font
        shape = OTHER_SHAPES[character] if character in self.reshaped else character
        return _glyph(font, self.size, self.hinting, shape)

    def _positions(self, text: str, glyphs: list[Glyph]) -> list[float]:
        positions = [0.0]
        for character, glyph in zip(text, glyphs, strict=True):
            advance = glyph.advance * (self.spacing if glyph.is_blank else 1) + self.tracking
            if character in OVERHANGING:
                advance -= self.crowding
            if self.whole_advances:
                advance = round(advance / SUBPIXELS) * SUBPIXELS
            positions.append(positions[-1] + advance)
        return positions

    def fit(self, text: str, width: float) -> str:
        """As much of the text as fits into so many pixels."""
        ends = self._positions(text, [self._glyph(character) for character in text])[1:]
        return text[: sum(end * self.distortion.stretch <= width * SUBPIXELS for end in ends)].strip()

    def write(self, random: Random, text: str) -> Writing | None:
        """`None` if the font draws nothing for one of the characters."""
        glyphs = [self._glyph(character) for character in text]
        if not text or any(glyph.is_blank and c != " " for glyph, c in zip(glyphs, text, strict=True)):
            return None
        margin = SUBPIXELS * self.size
        exact = self._positions(text, glyphs)
        positions = [round(position + self.unevenness * random.uniform(-1, 1)) + margin for position in exact]
        baseline = max(glyph.top for glyph in glyphs)
        height = baseline + max(len(glyph.coverage) - glyph.top for glyph in glyphs)
        width = (positions[-1] + margin) // SUBPIXELS
        wide = np.zeros((height, width * SUBPIXELS), np.float32)
        # From subpixels before the distortion to pixels after it.
        scale = self.distortion.stretch / SUBPIXELS
        spans = []
        for glyph, position, end in zip(glyphs, positions, positions[1:], strict=False):
            rows, columns = glyph.coverage.shape
            top = baseline - glyph.top
            left = position + glyph.left
            wide[top : top + rows, left : left + columns] += glyph.coverage
            spans.append(
                (position * scale, end * scale) if glyph.is_blank else (left * scale, (left + columns) * scale)
            )
        coverage = self._filtered(self.distortion.apply(np.minimum(wide / 255, 1), baseline)) ** np.float32(self.gamma)
        inked = np.flatnonzero(coverage[:, :, 1].max(axis=0) > 0.15)
        if inked.size == 0:
            return None
        edges = [round(position * scale) for position in positions]
        return Writing(text, coverage, baseline, range(inked[0], inked[-1] + 1), edges, spans)

    def _filtered(self, wide: Floats) -> Floats:
        shape = (len(wide), -1, SUBPIXELS)
        if self.cleartype_filter is None:
            grey: Floats = wide.reshape(shape) @ np.full((SUBPIXELS, 3), 1 / SUBPIXELS, np.float32)
            return grey
        # Each row ends in an empty margin, so the rows can be filtered as one.
        weights = np.array(self.cleartype_filter, np.float32) / np.float32(sum(self.cleartype_filter))
        return np.convolve(wide.ravel(), weights, "same").astype(np.float32).reshape(shape)
