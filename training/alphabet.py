"""The recognizer's classes. Characters that screens draw alike share one class, and each word gets its script later."""

import string
import unicodedata
from functools import cache

# Stands between two texts that are side by side, such as two cells of a table.
BREAK = "\t"
# CTC needs a blank between two equal classes, and `ll` can be too narrow for that. So its second letter has a class.
SECOND_L = "\u217c"
# Each stands for any character of a script that a pack reads, and the last for one of any other script.
HAN, HANGUL, THAI, OTHER_SCRIPT = "中가ก\ufffd"

CYRILLIC_TWINS = dict(zip("АВЕКМНОРСТХІЈЅЁЇаеорсухіјѕёї", "ABEKMHOPCTXIJSËÏaeopcyxijsëï", strict=True))
GREEK_TWINS = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪΫοόμκΓΠΦ", "ABEZHIKMNOPTYXÏŸoóµкГПФ", strict=True))
# A few pixels cannot tell these from their plain forms.
PLAIN_FORMS = {
    **dict.fromkeys("‘’‚′", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‐‑–—−", "-"),
    **dict.fromkeys("\xa0\u2009\u202f", " "),
    **dict(zip("şţŞŢÐº", "șțȘȚĐ°", strict=True)),
    "…": "...",
}
FOLDING = str.maketrans(CYRILLIC_TWINS | GREEK_TWINS | PLAIN_FORMS)

EUROPEAN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćčďđēėęěğģīįķĺļľłńņňőœŕřśšșťțūůűųźżž"
VIETNAMESE = "ĩũơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
CYRILLIC = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґўђјљњћџѓќѕ"
GREEK = "αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώϊϋ"
SIGNS = "€£¥₽₴№«»°§©®™±×÷¿¡•·²³½"
CASED = EUROPEAN + VIETNAMESE + CYRILLIC + GREEK
ASCII = string.ascii_letters + string.digits + string.punctuation
WRITTEN = ASCII + " " + CASED + CASED.upper() + "ßıİΐ" + SIGNS

# Class 0 is the blank of connectionist temporal classification (CTC).
CLASSES = ["", BREAK, *sorted(set(WRITTEN.translate(FOLDING))), SECOND_L, HAN, HANGUL, THAI, OTHER_SCRIPT]
INDEX = {character: index for index, character in enumerate(CLASSES)}
OWN_SCRIPTS = frozenset(WRITTEN.translate(FOLDING))


def is_readable(text: str) -> bool:
    return OWN_SCRIPTS.issuperset(text.translate(FOLDING))


def _stand_in(character: str) -> str:
    if "\u0e00" <= character <= "\u0e7f":
        return THAI
    if "\uac00" <= character <= "\ud7a3":
        return HANGUL
    return HAN if "\u3000" <= character <= "\u9fff" else OTHER_SCRIPT


@cache
def classes_of(character: str) -> tuple[int, ...]:
    """Mostly one class. An ellipsis has three, and a mark that stands on another character has none."""
    if unicodedata.category(character) == "Mn":
        return ()
    return tuple(INDEX.get(plain, INDEX[_stand_in(plain)]) for plain in character.translate(FOLDING))
