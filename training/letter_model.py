"""The table of how likely each letter is after up to four others, which rdp-ocr's `letter_model.rs` reads."""

import math
import re
from collections import Counter, defaultdict

import numpy as np

from . import phrases

ORDER = 5
# Stands before and after a word.
EDGE = " "
HASH_FACTOR = 0x9E3779B1
COST_BITS = 6
COST_UNIT = 0.2
# The commonest sequences are kept, at four bytes each.
ENTRIES = 300_000
LANGUAGES = phrases.LANGUAGES | dict.fromkeys(["it", "nl", "fi", "bg"], 1)
# A dictionary's word counts as much as one that occurs this often in LibreOffice.
DICTIONARY_COUNT = 0.25


def _words() -> dict[str, float]:
    """Each word with its weight. Roots keep the few commonest words and languages from drowning the others."""
    weights: dict[str, float] = defaultdict(float)
    for language, share in LANGUAGES.items():
        counts = Counter(re.findall(r"[^\W\d_]+", " ".join(phrases.strings_of(language)).lower()))
        for word, count in counts.items():
            weights[word] += math.sqrt(share * count)
    for word in phrases.dictionary():
        weights[word.lower()] += math.sqrt(LANGUAGES["en"] * DICTIONARY_COUNT)
    return weights


def _hash(sequence: str) -> int:
    mixed = 1
    for letter in sequence:
        rotated = (mixed << 13 | mixed >> 19) & 0xFFFFFFFF
        mixed = (rotated ^ ord(letter)) * HASH_FACTOR & 0xFFFFFFFF
    return mixed


def table() -> bytes:
    sequences: dict[str, float] = defaultdict(float)
    contexts: dict[str, float] = defaultdict(float)
    for word, weight in _words().items():
        letters = EDGE + word + EDGE
        for end in range(2, len(letters) + 1):
            for start in range(max(end - ORDER, 0), end):
                sequences[letters[start:end]] += weight
                contexts[letters[start : end - 1]] += weight

    entries: dict[int, int] = {}
    for sequence in sorted(sequences, key=lambda sequence: (-sequences[sequence], sequence))[:ENTRIES]:
        cost = -math.log(sequences[sequence] / contexts[sequence[:-1]])
        entries.setdefault(_hash(sequence) >> COST_BITS, min(round(cost / COST_UNIT), (1 << COST_BITS) - 1))
    return np.array(sorted(key << COST_BITS | cost for key, cost in entries.items()), "<u4").tobytes()
