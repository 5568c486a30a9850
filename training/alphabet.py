"""The recognizer's classes. Characters that screens draw alike share one class, and each word gets its script later."""

import string
import unicodedata

# Stands for any character of another script.
UNREAD = "\ufffd"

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
CLASSES = ["", *sorted(set(WRITTEN.translate(FOLDING))), UNREAD]
INDEX = {character: index for index, character in enumerate(CLASSES)}


def is_readable(text: str) -> bool:
    return all(character in INDEX for character in text.translate(FOLDING))


def encode(text: str) -> list[int]:
    """The classes of a text. A run of spaces is one space."""
    folded = " ".join(text.translate(FOLDING).split())
    spacing = [character for character in folded if unicodedata.category(character) != "Mn"]
    return [INDEX.get(character, INDEX[UNREAD]) for character in spacing]
