"""The looks that train the finder of controls, and those that are kept out to measure it."""

from dataclasses import dataclass
from pathlib import Path

from .. import materials

FOLDER = materials.CACHE / "forms"


@dataclass(frozen=True)
class Batch:
    # The module that draws it.
    toolkit: str
    look: str
    count: int

    @property
    def folder(self) -> Path:
        return FOLDER / f"{self.toolkit} {self.look}".replace(":", "-")

    def pictures(self) -> list[Path]:
        return sorted(self.folder.glob("*.png"))


def _batches(toolkit: str, looks: str, count: int) -> list[Batch]:
    return [Batch(toolkit, look, count) for look in looks.split(", ")]


TRAINED = [
    *_batches("drawn", ", ".join(map(str, range(40))), 300),
    *_batches("gtk", "Adwaita 1", 260),
    *_batches("gtk", "Adwaita:dark 1, Adwaita 2, HighContrast 1, Greybird 1, Materia 1, Numix 1, Breeze 1", 45),
    *_batches("gtk", "BlueMenta 1, Blackbird 1, Menta 1, TraditionalOk 1, Breeze-Dark 1", 35),
    *_batches("gtk", "Greybird-dark 1, Materia-dark 1, Materia-light-compact 1, BlackMATE 1, GreenLaguna 1", 35),
    *_batches("gtk", "Green-Submarine 1, HighContrastInverse 1, Greybird 2, Breeze-Dark 2, Numix 2", 35),
    *_batches("qt", "KvAdapta 1, KvAmbiance 1, KvBeige 1, KvCurvesLight 1, KvCyan 1, KvFlat 1, KvFlatLight 1", 35),
    *_batches("qt", "KvGnomeAlt 1.25, KvGray 1, KvMojave 1.5, KvMojaveLight 1, KvOxygen 1, KvRoughGlass 1", 35),
    *_batches("qt", "KvSimplicity 1.25, KvSimplicityDark 1, Motif 1, Cleanlooks 1.5, Fusion 1.25", 35),
    *_batches("web", "windows98 1, windowsxp 1, windows7 1", 96),
    *_batches("web", "windowsxp 1.25, windows7 1.5, windows10 1.25, plain 2, grey 1.25", 36),
    *_batches("qt", "Fusion 1", 220),
    *_batches("qt", "Windows 1, Fusion 1 dark, Fusion 1.5, Windows 2, Cleanlooks 1, Adwaita 1, kvantum 1", 50),
    *_batches("win32", "classic, themed", 160),
    *_batches("web", "plain 1, grey 1", 96),
    *_batches("web", "plain 1.5, dark 1, web 1, web 1.25, windows10 1", 36),
]
HELD_OUT = [
    *_batches("gtk", "Arc 1, Arc-Dark 2, Yaru 1, Yaru-dark 1", 15),
    *_batches("qt", "Plastique 1, Plastique 1.5, Adwaita-Dark 1.25", 15),
    *_batches("web", "windows11 1, windows11 1.5, windows11 2", 12),
]
