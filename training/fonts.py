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
    # Selawik is Microsoft's open stand-in for Segoe UI.
    Family("winstrap@0.5.12", _named("selawk{}.ttf", ",sb,b,sl,l"), 22),
    Family("fonts-wine", ["tahoma.ttf", "tahomabd.ttf"], 12),
    Family("fonts-wine", ["ms_sans_serif.ttf", "system.ttf", "courier.ttf", "fixedsys.ttf"], 8),
    Family("xfonts-75dpi", _named("{}.pcf.gz", "helvR12,helvR10,helvB12,helvB10,luRS10,luRS12,timR14,courR12"), 3),
    Family("xfonts-100dpi", _named("{}.pcf.gz", "helvR08,helvB08,helvR10,helvO08,lutRS08,lutRS10,courR10"), 3),
    Family("xfonts-base", _named("{}.pcf.gz", "6x13,7x13,7x14,6x12,6x10,8x13B,9x15,clR6x12"), 2),
    Family("fonts-liberation", _named("LiberationSans{}.ttf", "-Regular,-Bold,Narrow-Regular,-BoldItalic"), 8),
    Family("fonts-freefont-ttf", _named("FreeSans{}.ttf", ",Bold,Oblique"), 4),
    Family("fonts-freefont-ttf", _named("Free{}.ttf", "Mono,MonoBold,Serif"), 3),
    Family("fonts-urw-base35", _named("Nimbus{}.otf", "Sans-Regular,Sans-Bold,MonoPS-Regular,Roman-Regular"), 3),
    Family("fonts-nanum", _named("Nanum{}.ttf", "BarunGothic,Gothic,GothicCoding,SquareR"), 3),
    Family("fonts-vlgothic", _named("VL-{}-Regular.ttf", "PGothic,Gothic"), 1),
    Family("fonts-ipafont-gothic", ["ipagp.ttf", "ipag.ttf"], 1),
    Family("fonts-arphic-uming", ["uming.ttc"], 2),
    Family("fonts-wqy-microhei", ["wqy-microhei.ttc"], 2),
    Family("fonts-mplus", _named("Mplus{}.otf", "1-Regular,2-Regular,1Code-Regular,2-Light"), 2),
    Family("fonts-oxygen", ["Oxygen-Sans.ttf", "OxygenMono-Regular.ttf"], 2),
    Family("fonts-cabin", _named("Cabin-{}.otf", USUAL), 1),
    Family("fonts-karla", _named("Karla-{}.otf", USUAL), 1),
    Family("fonts-manrope", _named("Manrope-{}.ttf", "Regular,SemiBold"), 2),
    Family("fonts-sil-andika", _named("Andika-{}.ttf", USUAL), 1),
    Family("fonts-sil-charis", _named("CharisSIL-{}.ttf", USUAL), 1),
    Family("fonts-adf-universalis", _named("UniversalisADFStd-{}.otf", USUAL), 1),
    Family("fonts-play", _named("Play-{}.ttf", "Regular,Bold"), 1),
    Family("fonts-cmu", ["cmunbmr.ttf", "cmunss.ttf", "cmuntt.ttf"], 1),
    Family("fonts-mononoki", _named("mononoki-{}.ttf", USUAL), 2),
    Family("fonts-liberation2", _named("LiberationSans-{}.ttf", USUAL), 12),
    Family("fonts-liberation2", _named("LiberationSerif-{}.ttf", USUAL), 3),
    Family("fonts-liberation2", _named("LiberationMono-{}.ttf", USUAL), 6),
    Family("fonts-crosextra-carlito", _named("Carlito-{}.ttf", USUAL), 6),
    Family("fonts-crosextra-caladea", _named("Caladea-{}.ttf", USUAL), 1),
    Family("fonts-dejavu-core", _named("DejaVuSans{}.ttf", ",-Bold"), 6),
    Family("fonts-dejavu-core", _named("DejaVuSansMono{}.ttf", ",-Bold"), 7),
    Family("fonts-dejavu-core", _named("DejaVuSerif{}.ttf", ",-Bold"), 1),
    Family("fonts-dejavu-extra", _named("DejaVuSansCondensed{}.ttf", ",-Bold,-Oblique"), 3),
    Family("fonts-open-sans", _named("OpenSans-{}.ttf", "Regular,Semibold,Bold,Light,Italic"), 10),
    Family("fonts-noto-core", _named("NotoSans-{}.ttf", USUAL), 7),
    Family("fonts-noto-core", _named("NotoSansDisplay-{}.ttf", USUAL), 3),
    Family("fonts-noto-core", _named("NotoSerif-{}.ttf", USUAL), 1),
    Family("fonts-noto-mono", _named("NotoSansMono-{}.ttf", "Regular,Bold"), 4),
    Family("fonts-roboto-unhinted", _named("Roboto-{}.ttf", "Regular,Medium,Bold,Light,Italic"), 5),
    Family("fonts-inter", _named("Inter-{}.otf", "Regular,SemiBold,Light"), 4),
    Family("fonts-lato", _named("Lato-{}.ttf", USUAL), 3),
    Family("fonts-clear-sans", _named("ClearSans-{}.ttf", "Regular,Bold,Light"), 4),
    Family("fonts-go", _named("Go-{}.ttf", "Regular,Bold,Mono"), 2),
    Family("fonts-jetbrains-mono", _named("JetBrainsMono-{}.ttf", USUAL), 2),
    Family("fonts-firacode", _named("FiraCode-{}.ttf", "Regular,Bold"), 2),
    Family("fonts-inconsolata", ["Inconsolata.otf"], 4),
    Family("fonts-anonymous-pro", _named("Anonymous Pro{}.ttf", ", B"), 1),
    Family("fonts-terminus-otb", _named("terminus-{}.otb", "normal,bold"), 1),
    Family("fonts-comic-neue", _named("ComicNeue-{}.otf", "Regular,Bold"), 1),
]


def _from_fontsource(names: str, weight: int) -> list[Family]:
    return [Family(f"@fontsource/{name}@5.3.0", [f"{name}-latin-400-normal.woff"], weight) for name in names.split()]


# The judge of near twins has to tell a zero from an `O` in fonts that it has never seen, so it sees many more.
MORE_FOR_THE_JUDGE = [
    *_from_fontsource(
        """source-code-pro ibm-plex-mono roboto-mono ubuntu-mono ubuntu-sans-mono space-mono overpass-mono dm-mono
        red-hat-mono azeret-mono spline-sans-mono sometype-mono chivo-mono fragment-mono geist-mono reddit-mono
        victor-mono share-tech-mono cutive-mono fira-mono lekton intel-one-mono atkinson-hyperlegible-mono commit-mono
        cascadia-mono sono""",
        weight=2,
    ),
    *_from_fontsource(
        """ibm-plex-sans ubuntu fira-sans nunito-sans work-sans public-sans libre-franklin mukta hind asap archivo
        mulish titillium-web sarabun assistant istok-web scada golos-text commissioner geist encode-sans signika
        news-cycle gudea""",
        weight=2,
    ),
    Family("fonts-courier-prime", _named("Courier Prime{}.otf", ", Bold, Code, Sans"), 3),
    Family("fonts-fantasque-sans", _named("FantasqueSansMono-{}.otf", "Regular,Bold"), 1),
    Family("fonts-league-mono", _named("LeagueMono-{}.otf", "Regular,Bold,Condensed"), 3),
    Family("fonts-b612", _named("B612Mono-{}.otf", "Regular,Bold"), 1),
    Family("fonts-monoid", _named("Monoid-{}.ttf", "Regular,Bold"), 1),
]
# These are for measuring, and are never trained on.
HELD_OUT = [
    Family("fonts-paratype", ["PTS55F.ttf", "PTS75F.ttf", "PTF55F.ttf", "PTM55F.ttf"], 3),
    Family("fonts-cantarell", _named("Cantarell-{}.otf", "Regular,Bold"), 2),
    Family("fonts-hack", _named("Hack-{}.ttf", "Regular,Bold"), 1),
]
# For each language in a script that the recognizer must not take for letters, packages with their fonts.
_CHINESE = [
    ("fonts-wqy-microhei", "wqy-microhei.ttc"),
    ("fonts-wqy-zenhei", "wqy-zenhei.ttc"),
    ("fonts-arphic-uming", "uming.ttc"),
]
OTHER_SCRIPTS = {
    "zh-cn": _CHINESE,
    "zh-tw": _CHINESE,
    "ja": [("fonts-ipafont-gothic", "ipagp.ttf"), ("fonts-vlgothic", "VL-PGothic-Regular.ttf"), *_CHINESE],
    "ko": [("fonts-nanum", "NanumGothic.ttf"), ("fonts-wqy-zenhei", "wqy-zenhei.ttc")],
    "th": [("fonts-noto-core", "NotoSansThai-Regular.ttf"), ("fonts-tlwg-loma-ttf", "Loma.ttf")],
    "hi": [("fonts-noto-core", "NotoSansDevanagari-Regular.ttf")],
    "he": [("fonts-dejavu-core", "DejaVuSans.ttf"), ("fonts-liberation2", "LiberationSans-Regular.ttf")],
    "ar": [("fonts-dejavu-core", "DejaVuSans.ttf"), ("fonts-noto-core", "NotoNaskhArabic-Regular.ttf")],
}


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
    name = family.files[0] if random.random() < 0.5 else random.choice(family.files)
    return path_of(family.package, name)
