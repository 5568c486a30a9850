"""Reads X11's layouts from xkeyboard-config, through libxkbcommon."""

import ctypes
import unicodedata
from pathlib import Path

from catalogue import DEAD, Entry, Layout

# The keys that give characters, without the space bar. An evdev key code is 8 more than its scancode.
SCANCODES = [*range(0x02, 0x0E), *range(0x10, 0x1C), *range(0x1E, 0x2A), *range(0x2B, 0x36), 0x56]
KEY_CODES = {scancode: scancode + 8 for scancode in SCANCODES} | {0x73: 97, 0x7D: 132}
SHIFT = 50
ALT_GR = 108
NO_DEFAULT_FOLDERS = 1

# Each dead key's symbol, with its accent and the combining mark that it adds.
DEAD_KEYS = {
    0xFE50: ("`", "\u0300"),
    0xFE51: ("\u00b4", "\u0301"),
    0xFE52: ("^", "\u0302"),
    0xFE53: ("~", "\u0303"),
    0xFE57: ("\u00a8", "\u0308"),
    0xFE58: ("\u00b0", "\u030a"),
    0xFE5A: ("\u02c7", "\u030c"),
    0xFE5B: ("\u00b8", "\u0327"),
}
# What a dead key gives before a space.
BEFORE_SPACE = {"`": "`", "^": "^", "~": "~", "\u00b4": "'", "\u00a8": '"'}
# What every toolkit composes, in every locale. Some locales turn an acute c into a c with a cedilla.
COMPOSED = "àèìòùáéíóúýńśźĺŕâêîôûãñõäëïöüÿåůčďěňřšťžçşάέήίόύώϊϋ"

library = ctypes.CDLL("libxkbcommon.so.0")
for constructor in ("xkb_context_new", "xkb_keymap_new_from_names", "xkb_state_new"):
    getattr(library, constructor).restype = ctypes.c_void_p


def compositions(accent: str, mark: str) -> dict[str, str]:
    made = {" ": BEFORE_SPACE[accent]} if accent in BEFORE_SPACE else {}
    for composed in COMPOSED + COMPOSED.upper():
        parts = unicodedata.normalize("NFD", composed)
        if parts[1:] == mark:
            made[parts[0]] = composed
    return made


def read(folder: Path, entry: Entry) -> Layout:
    name, _, variant = entry.xkb.partition("-")
    names = (ctypes.c_char_p * 5)(b"evdev", b"pc105", name.encode(), variant.encode(), b"")
    context = ctypes.c_void_p(library.xkb_context_new(NO_DEFAULT_FOLDERS))
    library.xkb_context_include_path_append(context, bytes(folder))
    keymap = library.xkb_keymap_new_from_names(context, names, 0)
    if not keymap:
        raise LookupError(f"xkb has no layout {entry.xkb}")

    layout = Layout()
    for level, held in enumerate([[], [SHIFT], [ALT_GR], [ALT_GR, SHIFT]]):
        state = ctypes.c_void_p(library.xkb_state_new(ctypes.c_void_p(keymap)))
        for modifier in held:
            library.xkb_state_update_key(state, modifier, 1)
        # Without a third level, the right Alt key makes shortcuts.
        if library.xkb_state_mod_name_is_active(state, b"Mod1", 0xFF):
            continue
        for scancode, key_code in KEY_CODES.items():
            symbol = library.xkb_state_key_get_one_sym(state, key_code)
            given = chr(library.xkb_keysym_to_utf32(symbol))
            if symbol in DEAD_KEYS:
                accent, mark = DEAD_KEYS[symbol]
                given = DEAD + accent
                layout.compositions[given] = compositions(accent, mark)
            layout.keys.setdefault(scancode, [""] * 4)[level] = given
    return layout
