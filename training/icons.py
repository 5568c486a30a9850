"""Pictures that stand beside text and must give none: icons, check boxes, arrows and expanders."""

import shutil
from functools import cache, lru_cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from . import fonts, materials
from .canvas import Box, Canvas, any_colour, shade_of
from .pens import Floats, Pen

# These icons show letters or digits.
LETTERED = ("text", "font", "alpha", "numeric", "format", "style", "spell", "char", "script", "number", "bold", "ital")
# These show a check box or a radio button.
LIKE_CONTROLS = ("checkbox", "radiobutton")
ICON_FONTS = [
    ("fonts-materialdesignicons-webfont", "materialdesignicons-webfont.ttf"),
    ("winstrap@0.5.12", "winjs-symbols.ttf"),
    ("@vscode/codicons@0.0.36", "codicon.ttf"),
]
# Colibre is LibreOffice's style on Windows, and is flat like Windows' own icons.
LIBREOFFICE_STYLES = ["colibre", "elementary", "sifr", "karasa-jaga"]
# Shapes are drawn this much larger and then reduced, which smooths them.
SMOOTHING = 4
# The corners of shapes in a square of side 1.
POLYGONS = [
    [(0.15, 0.35), (0.85, 0.35), (0.5, 0.75)],
    [(0.15, 0.7), (0.85, 0.7), (0.5, 0.3)],
    [(0.35, 0.15), (0.35, 0.85), (0.75, 0.5)],
    [(0.7, 0.15), (0.7, 0.85), (0.3, 0.5)],
    [(0.8, 0.2), (0.8, 0.8), (0.2, 0.8)],
]
TICK = [(0.2, 0.5), (0.42, 0.75), (0.8, 0.25)]
STROKES = [
    [[(0.15, 0.35), (0.5, 0.7), (0.85, 0.35)]],
    [[(0.15, 0.65), (0.5, 0.3), (0.85, 0.65)]],
    [[(0.35, 0.15), (0.7, 0.5), (0.35, 0.85)]],
    [[(0.15, 0.15), (0.85, 0.85)], [(0.85, 0.15), (0.15, 0.85)]],
    [TICK],
]
MINUS = [(0.25, 0.5), (0.75, 0.5)]
BOX_MARKS = [[], [], [TICK], [TICK], [MINUS], [MINUS, [(0.5, 0.25), (0.5, 0.75)]]]


@cache
def _files() -> list[Path]:
    found = materials.files("famfamfam-silk", "*.png") + materials.files("tango-icon-theme", "*.png")
    # Files, folders and devices, as lists and trees show them.
    found += materials.files("oxygen-icon-theme", "16x16/*/*.png") + materials.files(
        "oxygen-icon-theme", "32x32/*/*.png"
    )
    for style in LIBREOFFICE_STYLES:
        package = f"libreoffice-style-{style}"
        (archive,) = materials.files(package, f"images_{style.replace('-', '_')}.zip")
        if not archive.with_suffix("").exists():
            shutil.unpack_archive(archive, archive.with_suffix(""))
        found += materials.files(package, "cmd/sc_*.png")
    return [path for path in found if not any(word in path.stem for word in LETTERED + LIKE_CONTROLS)]


@lru_cache(maxsize=20_000)
def _picture(path: Path, side: int) -> Floats:
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGBA").resize((side, side), Image.Resampling.LANCZOS), np.float32)


@cache
def _icon_font(package: str, name: str) -> tuple[Path, list[str]]:
    path = fonts.path_of(package, name)
    return path, sorted(character for character in fonts.characters_of(path) if not character.isascii())


def _shape(random: Random, side: int) -> Floats:
    """The coverage of a check box, a radio button, an expander, an arrow or a magnifier."""
    scale = random.choice([1, SMOOTHING])
    last = side * scale - 1
    thickness = scale * max(1, round(side / random.choice([7, 12, 16])))
    picture = Image.new("L", (last + 1, last + 1))
    drawing = ImageDraw.Draw(picture)
    strokes = []
    kind = random.choices(["box", "radio", "polygon", "strokes", "magnifier"], [8, 4, 4, 4, 1])[0]
    if kind == "box":
        drawing.rectangle((0, 0, last, last), outline=random.randint(110, 255), width=scale)
        strokes = random.choice(BOX_MARKS)
    elif kind == "radio":
        drawing.ellipse((0, 0, last, last), outline=random.randint(110, 255), width=scale)
        drawing.ellipse((0.3 * last, 0.3 * last, 0.7 * last, 0.7 * last), fill=random.choice([0, 255]))
    elif kind == "magnifier":
        lens = random.uniform(0.6, 0.8)
        drawing.ellipse((0, 0, lens * last, lens * last), outline=255, width=thickness)
        strokes = [[(0.85 * lens, 0.85 * lens), (1, 1)]]
    elif kind == "polygon":
        corners = [(x * last, y * last) for x, y in random.choice(POLYGONS)]
        drawing.polygon(corners, fill=random.choice([0, 255, 255]), outline=255, width=scale)
    else:
        strokes = random.choice(STROKES)
    for stroke in strokes:
        drawing.line([(x * last, y * last) for x, y in stroke], fill=255, width=thickness)
    return np.asarray(picture.reduce(scale), np.float32)[:, :, None] / np.float32(255)


def _draw_file(random: Random, canvas: Canvas, box: Box) -> None:
    picture = _picture(random.choice(_files()), box.height)
    colours = picture[:, :, :3] if random.random() < 0.8 else picture[:, :, 1:2]
    canvas.blend(box.left, box.top, picture[:, :, 3:] / np.float32(255), colours)


def _draw_symbol(random: Random, canvas: Canvas, box: Box, ink: Floats) -> None:
    font, characters = _icon_font(*random.choice(ICON_FONTS))
    writing = Pen(font, box.height, "none", gamma=random.uniform(0.7, 2)).write(random, random.choice(characters))
    # A flat icon cannot be told from a minus sign, which must never be passed over.
    if writing and (writing.coverage.max(axis=(1, 2)) > 0.3).sum() > box.height / 3:
        paint = ink if random.random() < 0.7 else any_colour(random)
        canvas.blend(box.left - writing.ink.start, box.top, writing.coverage, paint)


def draw_picture(random: Random, canvas: Canvas, box: Box, ink: Floats) -> None:
    """Draws an icon that is no part of a control into a square box."""
    if random.random() < 0.75:
        _draw_file(random, canvas, box)
    else:
        _draw_symbol(random, canvas, box, ink)


def draw(random: Random, canvas: Canvas, box: Box, paper: Floats, ink: Floats) -> None:
    """Draws some icon into a square box."""
    side = box.height
    kind = random.random()
    if kind < 0.42:
        _draw_file(random, canvas, box)
    elif kind < 0.57:
        _draw_symbol(random, canvas, box, ink)
    else:
        inset = random.randint(0, side // 4)
        inner = box.grown(-inset, -inset)
        if random.random() < 0.25:
            canvas.fill(inner, shade_of(random, paper, 50))
        if inset > 1 and random.random() < 0.2:
            canvas.frame(box, shade_of(random, paper, 110))
        canvas.blend(inner.left, inner.top, _shape(random, side - 2 * inset), ink)
