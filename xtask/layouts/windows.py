"""Reads Windows' layouts from the `keyboards/windows` folder of Unicode's CLDR, release 43."""

import re
from pathlib import Path
from xml.etree import ElementTree

from catalogue import DEAD, Entry, Layout

# The level that each of CLDR's sets of modifiers stands for.
LEVELS = {"": 0, "shift": 1, "altR": 2, "altR+shift": 3}


def unescape(text: str) -> str:
    return re.sub(r"\\u\{(\w+)\}", lambda escape: chr(int(escape[1], 16)), text)


def level_of(modifiers: str) -> int | None:
    """Takes the first alternative, without the modifiers that may or may not be down."""
    required = [name for name in modifiers.partition(" ")[0].split("+") if not name.endswith("?")]
    return LEVELS.get("+".join(required))


def read(folder: Path, entry: Entry) -> Layout:
    platform = ElementTree.parse(folder / "_platform.xml")
    scancodes = {key.attrib["iso"]: int(key.attrib["keycode"]) for key in platform.iter("map")}
    language, _, variant = entry.cldr.partition(" ")
    source = ElementTree.parse(folder / f"{language}-t-k0-windows{variant and '-'}{variant}.xml")

    layout = Layout()
    for transform in source.iter("transform"):
        typed = unescape(transform.attrib["from"])
        layout.compositions.setdefault(DEAD + typed[0], {})[typed[1:]] = unescape(transform.attrib["to"])
    for key_map in source.iter("keyMap"):
        level = level_of(key_map.get("modifiers", ""))
        if level is None:
            continue
        for key in key_map.iter("map"):
            given = unescape(key.attrib["to"])
            is_dead = DEAD + given in layout.compositions and key.get("transform") != "no"
            levels = layout.keys.setdefault(scancodes[key.attrib["iso"]], [""] * 4)
            levels[level] = DEAD + given if is_dead else given
    return layout
