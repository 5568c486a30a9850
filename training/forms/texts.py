"""The captions and values of forms."""

from functools import cache
from random import Random

from .. import phrases

USUAL_BUTTONS = ["OK", "Cancel", "Apply", "Help", "Yes", "No", "Add", "Save", "Close", "Browse...", "Next >"]


@cache
def _strings(language: str) -> list[str]:
    def is_plain(text: str) -> bool:
        return 3 <= len(text) <= 34 and text[0].isupper() and text.replace(" ", "").isalpha()

    return [text for text in phrases.strings_of(language) if is_plain(text)]


def caption(random: Random, longest: int = 20) -> str:
    language = random.choices(["en", "de", "fr", "ru"], [12, 2, 1, 2])[0]
    while len(text := random.choice(_strings(language))) > longest:
        continue
    return text


def button(random: Random) -> str:
    if random.random() < 0.4:
        return random.choice(USUAL_BUTTONS)
    return caption(random, 16) + random.choice(["", "", "..."])


def number(random: Random) -> str:
    return random.choice([str(random.randint(0, 99)), f"{random.uniform(0, 30):.2f}", f"{random.randint(0, 100)}%"])


def date(random: Random) -> str:
    return f"{random.randint(1990, 2030)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"


def amount(random: Random) -> str:
    return f"{random.uniform(0, 10 ** random.randint(1, 5)):,.2f}"


def code(random: Random) -> str:
    return f"{random.choice(['INV', 'PO', 'A', 'DE'])}-{random.randint(100, 99999)}"


def word(random: Random) -> str:
    return caption(random, 12)


VALUES = [word, word, caption, number, date, amount, code]
