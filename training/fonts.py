"""The typefaces that scenes are drawn in."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import freetype

from . import materials


@dataclass(frozen=True)
class Family:
    package: str
    # The regular face comes first.
    files: list[str]
    # Families that resemble Windows' own fonts are drawn more often.
    weight: int


def _named(pattern: str, styles: str) -> list[str]:
    return [pattern.format(style) for style in styles.split(",")]


USUAL = "Regular,Bold,Italic"
TRAINED = [
    Family("fonts-wine", ["tahoma.ttf", "tahomabd.ttf"], 12),
    Family("fonts-wine", ["ms_sans_serif.ttf", "system.ttf", "courier.ttf", "fixedsys.ttf"], 5),
    Family("fonts-liberation2", _named("LiberationSans-{}.ttf", USUAL), 12),
    Family("fonts-liberation2", _named("LiberationSerif-{}.ttf", USUAL), 3),
    Family("fonts-liberation2", _named("LiberationMono-{}.ttf", USUAL), 4),
    Family("fonts-crosextra-carlito", _named("Carlito-{}.ttf", USUAL), 6),
    Family("fonts-crosextra-caladea", _named("Caladea-{}.ttf", USUAL), 1),
    Family("fonts-dejavu-core", _named("DejaVuSans{}.ttf", ",-Bold"), 6),
    Family("fonts-dejavu-core", _named("DejaVuSansMono{}.ttf", ",-Bold"), 4),
    Family("fonts-dejavu-core", _named("DejaVuSerif{}.ttf", ",-Bold"), 1),
    Family("fonts-dejavu-extra", _named("DejaVuSansCondensed{}.ttf", ",-Bold,-Oblique"), 3),
    Family("fonts-open-sans", _named("OpenSans-{}.ttf", "Regular,Semibold,Bold,Light,Italic"), 10),
    Family("fonts-noto-core", _named("NotoSans-{}.ttf", USUAL), 7),
    Family("fonts-noto-core", _named("NotoSansDisplay-{}.ttf", USUAL), 3),
    Family("fonts-noto-core", _named("NotoSerif-{}.ttf", USUAL), 1),
    Family("fonts-noto-mono", _named("NotoSansMono-{}.ttf", "Regular,Bold"), 2),
    Family("fonts-roboto-unhinted", _named("Roboto-{}.ttf", "Regular,Medium,Bold,Light,Italic"), 5),
    Family("fonts-inter", _named("Inter-{}.otf", "Regular,SemiBold,Light"), 4),
    Family("fonts-lato", _named("Lato-{}.ttf", USUAL), 3),
    Family("fonts-clear-sans", _named("ClearSans-{}.ttf", "Regular,Bold,Light"), 4),
    Family("fonts-go", _named("Go-{}.ttf", "Regular,Bold,Mono"), 2),
    Family("fonts-jetbrains-mono", _named("JetBrainsMono-{}.ttf", USUAL), 2),
    Family("fonts-firacode", _named("FiraCode-{}.ttf", "Regular,Bold"), 2),
    Family("fonts-inconsolata", ["Inconsolata.otf"], 2),
    Family("fonts-anonymous-pro", _named("Anonymous Pro{}.ttf", ", B"), 1),
    Family("fonts-terminus-otb", _named("terminus-{}.otb", "normal,bold"), 1),
    Family("fonts-comic-neue", _named("ComicNeue-{}.otf", "Regular,Bold"), 1),
]
# These are for measuring, and are never trained on.
HELD_OUT = [
    Family("fonts-paratype", ["PTS55F.ttf", "PTS75F.ttf", "PTF55F.ttf", "PTM55F.ttf"], 3),
    Family("fonts-cantarell", _named("Cantarell-{}.otf", "Regular,Bold"), 2),
    Family("fonts-hack", _named("Hack-{}.ttf", "Regular,Bold"), 1),
]
# Scripts that the recognizer must not take for letters: a package, its font, and a range of characters.
OTHER_SCRIPTS = [
    ("fonts-wqy-microhei", "wqy-microhei.ttc", range(0x4E00, 0x9FA0)),
    ("fonts-wqy-microhei", "wqy-microhei.ttc", range(0x3041, 0x30F7)),
    ("fonts-wqy-microhei", "wqy-microhei.ttc", range(0xAC00, 0xD7A4)),
    ("fonts-noto-core", "NotoSansThai-Regular.ttf", range(0x0E01, 0x0E3A)),
    ("fonts-noto-core", "NotoSansDevanagari-Regular.ttf", range(0x0905, 0x093A)),
    ("fonts-dejavu-core", "DejaVuSans.ttf", range(0x05D0, 0x05EB)),
    ("fonts-dejavu-core", "DejaVuSans.ttf", range(0xFE8D, 0xFEF5)),
]


@cache
def path_of(package: str, name: str) -> Path:
    return materials.files(package, name)[0]


@cache
def face_of(path: Path) -> freetype.Face:
    return freetype.Face(str(path))


@cache
def characters_of(path: Path) -> frozenset[str]:
    return frozenset(chr(code) for code, glyph in face_of(path).get_chars() if glyph)


def choose(random: Random, families: list[Family]) -> Path:
    (family,) = random.choices(families, [family.weight for family in families])
    name = family.files[0] if random.random() < 0.6 else random.choice(family.files)
    return path_of(family.package, name)
