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
    weight: float


def _named(pattern: str, styles: str) -> list[str]:
    return [pattern.format(style) for style in styles.split(",")]


USUAL = "Regular,Bold,Italic"
NAMED_ONE_BY_ONE = [
    # Selawik is Microsoft's open stand-in for Segoe UI.
    Family("winstrap@0.5.12", _named("selawk{}.ttf", ",sb,b,sl,l"), 34),
    Family("fonts-wine", ["tahoma.ttf", "tahomabd.ttf"], 18),
    Family("fonts-wine", ["ms_sans_serif.ttf", "system.ttf", "courier.ttf", "fixedsys.ttf"], 12),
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
    Family("fonts-liberation2", _named("LiberationSans-{}.ttf", USUAL), 18),
    Family("fonts-liberation2", _named("LiberationSerif-{}.ttf", USUAL), 3),
    Family("fonts-liberation2", _named("LiberationMono-{}.ttf", USUAL), 6),
    Family("fonts-crosextra-carlito", _named("Carlito-{}.ttf", USUAL), 10),
    Family("fonts-crosextra-caladea", _named("Caladea-{}.ttf", USUAL), 1),
    Family("fonts-dejavu-core", _named("DejaVuSans{}.ttf", ",-Bold"), 11),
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
    Family("fonts-courier-prime", _named("Courier Prime{}.otf", ", Bold, Code, Sans"), 2),
    Family("fonts-fantasque-sans", _named("FantasqueSansMono-{}.otf", "Regular,Bold"), 1),
    Family("fonts-league-mono", _named("LeagueMono-{}.otf", "Regular,Bold,Condensed"), 2),
    Family("fonts-b612", _named("B612Mono-{}.otf", "Regular,Bold"), 1),
    Family("fonts-monoid", _named("Monoid-{}.ttf", "Regular,Bold"), 1),
]


def _from_google(names: str, weight: float, styles: str = "400Regular,700Bold") -> list[Family]:
    return [Family(f"@expo-google-fonts/{name}@0.4", _named("*_{}.ttf", styles), weight) for name in names.split()]


def _from_fontsource(names: str, weight: float) -> list[Family]:
    """These files have only the letters of western Europe."""
    return [Family(f"@fontsource/{name}@5.3.0", [f"{name}-latin-400-normal.woff"], weight) for name in names.split()]


# The networks have to read fonts that they have never seen, so they see many.
WITH_CYRILLIC = [
    *_from_google(
        """ibm-plex-sans ubuntu ubuntu-sans fira-sans fira-sans-condensed nunito nunito-sans libre-franklin mulish
        istok-web golos-text commissioner geist news-cycle source-sans-3 roboto-condensed montserrat rubik
        overpass exo-2 jost onest wix-madefor-text rethink-sans sofia-sans sofia-sans-semi-condensed cuprum
        geologica nobile merriweather lora source-serif-4 ibm-plex-serif roboto-slab bitter literata spectral
        stix-two-text libertinus-serif""",
        weight=1.6,
    ),
    *_from_google("ubuntu-condensed didact-gothic tenor-sans", 1, "400Regular"),
]
LATIN = [
    *_from_google(
        """ibm-plex-sans-condensed work-sans public-sans mukta hind asap archivo archivo-narrow titillium-web
        sarabun assistant encode-sans signika poppins barlow barlow-semi-condensed heebo dm-sans quicksand oxygen
        maven-pro outfit figtree plus-jakarta-sans lexend sora urbanist be-vietnam-pro albert-sans
        instrument-sans hanken-grotesk schibsted-grotesk radio-canada reddit-sans atkinson-hyperlegible
        merriweather-sans oxanium saira yantramanav magra bai-jamjuree k2d livvic inria-sans blinker kumbh-sans
        epilogue chivo space-grotesk familjen-grotesk inclusive-sans host-grotesk funnel-sans mona-sans
        hubot-sans suse mada almarai tajawal cairo gelasio libre-baskerville domine arvo zilla-slab noticia-text""",
        weight=0.5,
    ),
    *_from_google("questrial varela-round coda inder duru-sans", 0.5, "400Regular"),
    *_from_fontsource(
        """scada gudea varela red-hat-text arsenal ysabeau-office palanquin khula molengo telex carme abeezee ruda
        monda sintony niramit b612 tiktok-sans proza-libre basic lunasima strait spinnaker""",
        weight=0.3,
    ),
]
FIXED_WIDTH = [
    *_from_google(
        """source-code-pro ibm-plex-mono roboto-mono ubuntu-mono overpass-mono geist-mono victor-mono fira-mono
        martian-mono space-mono red-hat-mono azeret-mono spline-sans-mono sometype-mono chivo-mono reddit-mono
        lekton intel-one-mono atkinson-hyperlegible-mono sono kode-mono google-sans-code""",
        weight=1,
    ),
    *_from_google("dm-mono fragment-mono share-tech-mono cutive-mono nova-mono libertinus-mono", 0.7, "400Regular"),
    *_from_fontsource(
        """ubuntu-sans-mono cascadia-mono lxgw-wenkai-mono-tc suse-mono lilex commit-mono iosevka monaspace-neon
        monaspace-argon ia-writer-mono maple-mono""",
        weight=0.8,
    ),
]
TRAINED = NAMED_ONE_BY_ONE + WITH_CYRILLIC + LATIN + FIXED_WIDTH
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
