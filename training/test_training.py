"""Checks of the training code. They need its environment, so CI does not run them."""

from argparse import Namespace
from collections import Counter
from random import Random

import numpy as np
import torch

from . import alphabet, finder, fonts, phrases, scenes, scripts, train


def test_each_word_gets_its_script_back():
    for text in ["Провести и закрыть", "Сохранить PDF как Book1.xlsx", "Λογαριασμός ΦΠΑ από Excel", "Tổng cộng"]:
        assert scripts.unfold(text.translate(alphabet.FOLDING), Counter()) == text


def test_a_word_that_several_scripts_can_write_follows_the_screen():
    folded = "СОРТ".translate(alphabet.FOLDING)
    assert scripts.unfold(folded, scripts.evidence("Документы")) == "СОРТ"
    assert scripts.unfold(folded, scripts.evidence("Documents")) == "COPT"


def test_every_class_is_drawn():
    random = Random(0)
    drawable = fonts.characters_of(fonts.path_of("fonts-noto-core", "NotoSans-Regular.ttf"))
    drawn = {index for _ in range(30_000) for index in alphabet.encode(phrases.choose(random, drawable))}
    assert [c for index, c in enumerate(alphabet.CLASSES) if index not in drawn] == ["", alphabet.UNREAD]


def test_no_font_for_measuring_is_trained_on():
    assert not {family.package for family in fonts.HELD_OUT} & {family.package for family in fonts.TRAINED}


def test_a_perfect_finder_gives_the_lines_that_were_drawn():
    lines = [scenes.Line("Post", 10, 37, 20, 9), scenes.Line("1", 60, 63, 20, 9), scenes.Line("Tight", 10, 44, 32, 8)]
    cells = finder.example(scenes.Scene(np.zeros((64, 128, 3), np.uint8), lines)).cells
    found = sorted(finder.lines_in(cells), key=lambda line: (round(line.baseline), line.left))
    places = [[(line.left, line.right, line.baseline, line.capital_height) for line in side] for side in (found, lines)]
    assert np.allclose(*places, atol=0.01)


def test_a_run_that_is_stopped_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "PEN_CHOICES_PER_ROUND", 2)
    monkeypatch.setattr(train, "CHECKPOINTS", tmp_path)
    # Otherwise the rate would depend on the number of rounds.
    monkeypatch.setattr(train, "share_of_learning_rate", lambda *_: 1)
    results = []
    for stops in [[2], [1, 2]]:
        for rounds in stops:
            train.train("finder", Namespace(seed=0, rounds=rounds, start_from=None, out=tmp_path))
        checkpoint = tmp_path / "finder-0.checkpoint"
        results.append(torch.load(checkpoint)[1])
        checkpoint.unlink()
    assert all(torch.equal(results[0][name], results[1][name]) for name in results[0])
