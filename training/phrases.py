"""What scenes say: LibreOffice's own strings in many languages, and the numbers and codes of business screens."""

import re
import string
import struct
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from random import Random

from . import alphabet, materials

# How often each language is drawn. English is the source text of the other catalogues.
LANGUAGES = {"en": 26, "ru": 20, "el": 9, "de": 6, "vi": 6, "fr": 6, "uk": 3, "es": 2, "pl": 2, "cs": 2, "tr": 2}
LANGUAGES |= dict.fromkeys(["pt", "sv", "da", "hu", "ro", "sk", "lt", "lv", "is", "sr", "mk", "be"], 1)
LATIN_CAPITALS_AND_DIGITS = string.ascii_uppercase + string.digits
TWINS = {"0": "O", "O": "0", "1": "Il", "I": "1", "5": "S", "S": "5", "8": "B", "B": "8"}


def _catalogue(path: Path) -> Iterator[tuple[str, str]]:
    """Each source text of a gettext file with its translation."""
    data = path.read_bytes()
    count, sources, translations = struct.unpack_from("<3I", data, 8)

    def text(table: int, index: int) -> str:
        length, start = struct.unpack_from("<2I", data, table + 8 * index)
        # A context comes before the text, and plural forms after it.
        return data[start : start + length].decode().split("\x04")[-1].split("\0")[0]

    # The first entry is the file's header.
    return ((text(sources, index), text(translations, index)) for index in range(1, count))


@cache
def all_strings_of(language: str) -> list[str]:
    package = "libreoffice-l10n-" + ("de" if language == "en" else language)
    found = set[str]()
    for path in materials.files(package, "*.mo"):
        for source, translation in _catalogue(path):
            # The tilde and the underscore mark accelerators.
            text = re.sub("[~_]", "", source if language == "en" else translation)
            found.update(" ".join(unicodedata.normalize("NFC", line).split()) for line in text.splitlines())
    return sorted(text for text in found if text and "%PRODUCT" not in text)


@cache
def strings_of(language: str) -> list[str]:
    return list(filter(alphabet.is_readable, all_strings_of(language)))


@cache
def dictionary() -> list[str]:
    """English words and names."""
    words = materials.files("wamerican", "american-english")[0].read_text("utf-8").split()
    return [word for word in words if "'" not in word and alphabet.is_readable(word)]


def _language(random: Random) -> str:
    return random.choices(list(LANGUAGES), list(LANGUAGES.values()))[0]


def _some(random: Random, characters: str, least: int, most: int) -> str:
    return "".join(random.choices(characters, k=random.randint(least, most)))


def _word(random: Random, language: str = "en") -> str:
    return random.choice(random.choice(strings_of(language)).split()).strip(string.punctuation) or "a"


def sentence(random: Random) -> str:
    words = random.choice(strings_of(_language(random))).split()
    start = random.randrange(len(words)) if len(words) > 6 else 0
    text = " ".join(words[start : start + random.randint(1, 7)])
    if random.random() < 0.08:
        text = text.upper()
    elif random.random() < 0.04:
        text += f" ({random.choice([random.choice(LATIN_CAPITALS_AND_DIGITS), '*.' + _word(random)[:3].lower()])})"
    return text + random.choices(["", ":", "...", "…", ".", " *", "?", ","], [76, 10, 5, 2, 3, 1, 1, 2])[0]


def name(random: Random) -> str:
    initial = random.choice(string.ascii_uppercase)
    title = random.choices(["", f"{initial}. ", f"{initial}'", f"{initial}. {random.choice('ODL')}’"], [7, 1, 1, 1])[0]
    words = (random.choice(dictionary()).capitalize() for _ in range(random.randint(1, 3)))
    return title + random.choices([" ", " & ", " | ", " - ", ", ", " / "], [14, 2, 1, 1, 1, 1])[0].join(words)


def company(random: Random) -> str:
    """Its legal form is often nothing but letters that look like digits or like Latin ones."""
    if random.random() < 0.5:
        form = random.choice(["ООО", "ООО", "ОАО", "ЗАО", "АО", "ПАО", "ИП", "ТОВ", "ТОО"])
        return f"{form} " + random.choice(["{}", "{}", '"{}"', "«{}»"]).format(_word(random, "ru").capitalize())
    form = random.choice(["GmbH", "AG", "SARL", "S.A.", "Ltd", "Inc.", "& Co", "Oy", "B.V.", "s.r.o.", "Sp. z o.o."])
    return f"{_word(random, _language(random)).capitalize()} {form}"


def small_number(random: Random) -> str:
    return _some(random, string.digits + "01", 2, random.randint(2, 5)) + random.choice(["", "", "", "", "%"])


def amount(random: Random) -> str:
    group, point = random.choice([(",", "."), (".", ","), (" ", ","), ("", "."), ("", ","), ("'", ".")])
    number = f"{random.randrange(10 ** random.randint(1, 8)):,}".replace(",", group)
    if random.random() < 0.7:
        number += point + random.choice(["00", _some(random, string.digits, 2, 2), _some(random, string.digits, 1, 4)])
    signed = random.choices(["{}", "-{}", "−{}", "{}-", "({})", "+{}", "- {}", "{} -"], [50, 20, 4, 7, 5, 4, 7, 3])[0]
    unit = random.choice(["$", "€", "£", "¥", "₽", "%", "EUR", "USD", "CHF", "kg", "KB", "руб.", "zł"])
    with_unit = random.choices(["{0}", "{0} {1}", "{1}{0}", "{1} {0}", "{0}{1}"], [68, 14, 8, 6, 4])[0]
    return signed.format(with_unit.format(number, unit))


def date_or_time(random: Random) -> str:
    day = random.choice(["{2:02}.{1:02}.{0}", "{0}-{1:02}-{2:02}", "{1}/{2}/{0}", "{2:02}/{1:02}/{0}"])
    day = day.format(random.randint(1970, 2060), random.randint(1, 12), random.randint(1, 31))
    time = random.choice(["{:02}:{:02}", "{:02}:{:02}:{:02}", "{}:{:02} PM", "{}:{:02}:{:02} AM"])
    time = time.format(random.randrange(24), random.randrange(60), random.randrange(60))
    return random.choice([day, day, time, f"{day} {time}"])


def code(random: Random) -> str:
    """Letters and digits in any order, so that only the pixels tell `O` from `0`."""
    kinds = [
        string.ascii_uppercase,
        string.digits,
        string.digits,
        LATIN_CAPITALS_AND_DIGITS,
        string.hexdigits,
        string.hexdigits[:16],
        "O0O0Il1S5B8Z2" + string.digits,
    ]
    parts = [_some(random, random.choice(kinds), 1, 6) for _ in range(random.randint(1, 3))]
    return random.choice(["", "", "-", "-", "_", "/", ".", " "]).join(parts)


def near_twin(random: Random) -> str:
    """A usual code, in which a digit may have become the letter that looks like it, or the reverse."""
    prefix = _some(random, string.ascii_uppercase + "OOOOISB", 0, 3)
    characters = list(
        prefix + random.choice(["", "", "-"] if prefix else [""]) + _some(random, string.digits + "00001", 3, 7)
    )
    places = [place for place, character in enumerate(characters) if character in TWINS]
    if places and random.random() < 0.65:
        place = random.choice(places)
        characters[place] = random.choice(TWINS[characters[place]])
    return "".join(characters)


def identifier(random: Random) -> str:
    words = [_word(random) for _ in range(random.randint(2, 3))]
    ending = random.choice(
        ["exe", "dll", "txt", "xlsx", "pdf", "ini", "com", "de", _some(random, string.ascii_lowercase, 2, 4)]
    )
    return random.choice(
        [
            "_".join(words).upper(),
            "_".join(words).lower(),
            "".join(word.capitalize() for word in words),
            "C:\\" + "\\".join(words),
            "\\\\" + "\\".join(words),
            "/" + "/".join(words).lower(),
            f"{words[0]}.{ending}",
            f"{words[0]}{random.choice('11123')}.{ending}",
            f"{words[0]}{random.choice(['', '-', '_', '#', '='])}{_some(random, string.digits, 1, 3)}",
            f"{words[0]}{random.choice(['-', '/', '&', chr(39)])}{words[1]}",
            f"{words[0][:3]}{_some(random, string.digits + '000', 1, 3)}{random.choice('./_-')}{words[1]}".lower(),
            "0x" + _some(random, string.hexdigits[:10] + "ABCDEF", 2, 8),
            f"{random.choice('CDEZ')}:\\{random.choice(['', words[0]])}>",
            "v" + ".".join(_some(random, string.digits, 1, 2) for _ in words),
            f"{words[0]}@{words[1]}.{ending}".lower(),
            f"https://{words[0]}.{ending}/{words[1]}".lower(),
            f"{words[0]}({words[1]});",
            f"Ctrl+{random.choice(LATIN_CAPITALS_AND_DIGITS)}",
        ]
    )


def lone_character(random: Random) -> str:
    return random.choice(string.digits * 8 + string.ascii_uppercase * 2 + "abdefghkmnpyяви" + "%#$€№?@&*=--")


def jumble(random: Random) -> str:
    """Characters at random, which teaches the rare ones and keeps the recognizer from guessing at words."""
    letters = random.choice(
        [
            alphabet.ASCII,
            string.ascii_letters,
            string.ascii_lowercase + alphabet.EUROPEAN + "ßı",
            string.ascii_lowercase + alphabet.VIETNAMESE,
            alphabet.CYRILLIC,
            alphabet.GREEK + "ΐ",
            string.digits + alphabet.SIGNS,
        ]
    )
    words = [_some(random, letters, 2, 6) for _ in range(random.randint(1, 3))]
    return " ".join(random.choice([word, word, word.capitalize(), word.upper()]) for word in words)


def mixture(random: Random) -> str:
    foreign_word = _word(random, _language(random))
    wrapped = random.choice(["{}", "{}", "({})", "[{}]", '"{}"', "«{}»", "'{}'", "<{}>", "- {}", "№ {}", "= {}"])
    return f"{foreign_word} {wrapped.format(random.choice([amount, code, date_or_time, _word])(random))}"


def labelled_value(random: Random) -> str:
    """In a fixed-width font, the space after a narrow sign is as wide as the gap between two labels in another."""
    value = random.choice([amount, small_number, code, name, identifier, _word])(random)
    label = _word(random, _language(random)).capitalize()
    sign = random.choice([":", ":", ":", ",", ".", " :", ";", " -", " ="])
    return f"{label}{sign} {value}"


def cut_short(random: Random) -> str:
    """A cell that ends in dots, with the next one no further than a space away."""
    first, second = (random.choice([sentence, amount, date_or_time, identifier, labelled_value])(random) for _ in "12")
    return f"{first[: random.randint(3, 18)].strip()}... {second}"


KINDS: dict[Callable[[Random], str], int] = {
    sentence: 50,
    name: 7,
    company: 1,
    small_number: 4,
    amount: 13,
    date_or_time: 3,
    code: 7,
    near_twin: 4,
    identifier: 8,
    lone_character: 4,
    jumble: 9,
    mixture: 7,
    labelled_value: 6,
    cut_short: 3,
}


def choose(random: Random, drawable: frozenset[str]) -> str:
    """A text that a font with these characters can draw."""
    while True:
        text = random.choices(list(KINDS), list(KINDS.values()))[0](random)
        if drawable.issuperset(text) and alphabet.is_readable(text):
            return text


def in_another_script(random: Random, language: str) -> str:
    """Latin words and signs may stand in it."""
    text = random.choice(all_strings_of(language))
    if language == "ar":
        # Nothing here joins letters, so their joined forms are drawn at random.
        text = re.sub("[\u0621-\u064a]", lambda _: chr(random.randrange(0xFE8D, 0xFEF5)), text)
    # Full-width signs look like the usual ones.
    text = re.sub("[\uff01-\uff5e]", lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    return text[: random.randint(2, 16)].strip()
