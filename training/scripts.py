"""Giving each word its script, since the recognizer reads letters that look alike as one."""

import re
import unicodedata
from collections import Counter

from . import alphabet

TWINS = {"CYRILLIC": alphabet.CYRILLIC_TWINS, "GREEK": alphabet.GREEK_TWINS, "LATIN": {}}
UNFOLDING = {script: {shared: own for own, shared in twins.items()} for script, twins in TWINS.items()}
WORD = re.compile(r"[^\W\d_]+")


def _can_write(script: str, letter: str) -> bool:
    return letter in UNFOLDING[script] or unicodedata.name(letter).startswith(script)


def _possible_scripts(word: str) -> list[str]:
    return [script for script in ("LATIN", "CYRILLIC", "GREEK") if all(_can_write(script, letter) for letter in word)]


def evidence(text: str) -> Counter[str]:
    """How many letters are in words that only one script can write."""
    letters = Counter[str]()
    for word in WORD.findall(text):
        if len(scripts := _possible_scripts(word)) == 1:
            letters[scripts[0]] += len(word)
    return letters


def unfold(text: str, on_screen: Counter[str]) -> str:
    """A word that several scripts can write gets the commonest one of its line, or else of its screen."""
    in_line = evidence(text)

    def in_its_script(word: re.Match[str]) -> str:
        scripts = _possible_scripts(word[0]) or ["LATIN"]
        script = max(scripts, key=lambda script: (in_line[script], on_screen[script]))
        return word[0].translate(str.maketrans(UNFOLDING[script]))

    return WORD.sub(in_its_script, text)
