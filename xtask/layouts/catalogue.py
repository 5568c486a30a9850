"""The layouts that the library knows, and the form that both of their sources are read into."""

from dataclasses import dataclass, field
from typing import NamedTuple

# Marks a dead key. The accent that it adds follows.
DEAD = "◌"


class Entry(NamedTuple):
    # xkb's name, with any variant after a hyphen.
    xkb: str
    # The input locale identifier that the server is told.
    windows_id: int
    # The name of CLDR's file for Windows, without "-t-k0-windows".
    cldr: str
    # The first of these is the name that the library reports.
    names: str = ""


@dataclass
class Layout:
    # By scancode, what the key gives alone, with Shift, with AltGr, and with both. "" is nothing.
    keys: dict[int, list[str]] = field(default_factory=dict)
    # By dead key, what it makes of the character that follows.
    compositions: dict[str, dict[str, str]] = field(default_factory=dict)


# Where several layouts could explain a wrong text, errors name them in this order.
ENTRIES = [
    Entry("us", 0x409, "en", "us en-us en"),
    Entry("de", 0x407, "de", "de de-de german at"),
    Entry("gb", 0x809, "en-GB", "uk gb en-gb"),
    Entry("fr", 0x40C, "fr", "fr fr-fr french"),
    Entry("es", 0x40A, "es", "es es-es spanish"),
    Entry("ru", 0x419, "ru", "ru ru-ru russian"),
    Entry("it", 0x410, "it"),
    Entry("br", 0x416, "pt"),
    Entry("pl", 0x415, "pl extended"),
    Entry("jp", 0x411, "ja"),
    Entry("ch", 0x807, "de-CH"),
    Entry("se", 0x41D, "sv"),
    Entry("be", 0x813, "nl-BE"),
    Entry("bg", 0x30402, "bg"),
    Entry("by", 0x423, "be"),
    Entry("ca", 0x1009, "fr-CA var"),
    Entry("ch-fr", 0x100C, "fr-CH"),
    Entry("cz", 0x405, "cs"),
    Entry("cz-qwerty", 0x10405, "cs qwerty"),
    Entry("de-nodeadkeys", 0x407, "de"),
    Entry("dk", 0x406, "da"),
    Entry("ee", 0x425, "et"),
    Entry("fi", 0x40B, "fi"),
    Entry("gr", 0x408, "el"),
    Entry("hr", 0x41A, "sl"),
    Entry("hu", 0x40E, "hu"),
    Entry("ie", 0x1809, "ga"),
    Entry("il", 0x40D, "he"),
    Entry("is", 0x40F, "is"),
    Entry("kr", 0x412, "ko"),
    Entry("latam", 0x80A, "es-419"),
    Entry("lt", 0x10427, "lt"),
    Entry("lv", 0x10426, "lv qwerty"),
    Entry("nl", 0x413, "nl"),
    Entry("no", 0x414, "nb"),
    Entry("pt", 0x816, "pt-PT"),
    Entry("ro", 0x20418, "ro extended"),
    Entry("rs", 0xC1A, "sr"),
    Entry("si", 0x424, "sl"),
    Entry("sk", 0x41B, "sk"),
    Entry("tr", 0x41F, "tr"),
    Entry("ua", 0x20422, "uk extended"),
    Entry("us-dvorak", 0x10409, "en dvorak"),
    Entry("us-intl", 0x20409, "en extended"),
]
