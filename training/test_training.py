"""Checks of the training code. They need its environment, so CI does not run them."""

import threading
from random import Random

import torch

from . import alphabet, export, fonts, phrases, recognizer, scenes, supply, train, weights


def test_every_class_is_drawn():
    random = Random(0)
    drawable = fonts.characters_of(fonts.path_of("fonts-noto-core", "NotoSans-Regular.ttf"))
    drawn = {letter for _ in range(30_000) for letter in phrases.choose(random, drawable).translate(alphabet.FOLDING)}
    assert drawn == alphabet.OWN_SCRIPTS


def test_no_font_for_measuring_is_trained_on():
    assert not {family.package for family in fonts.HELD_OUT} & {family.package for family in fonts.TRAINED}


def test_the_short_loss_has_the_gradient_of_ctc_over_all_classes(monkeypatch):
    monkeypatch.setattr(recognizer, "PENALTY", 0)
    monkeypatch.setattr(recognizer, "WORDS_SHARE_OF_LOSS", 0)
    random = Random(0)
    drawn = [scenes.draw(random, scenes.choose_pens(random, fonts.HELD_OUT)) for _ in range(12)]
    batch = recognizer.batches(random, drawn, 1)[0]
    output = torch.randn(recognizer.RIBBON_STEPS, len(alphabet.CLASSES) + recognizer.STEP, requires_grad=True)
    (short,) = torch.autograd.grad(recognizer.loss(lambda *_: output, batch), output)

    of_all = output[:, : len(alphabet.CLASSES)].log_softmax(1)
    texts = batch.texts.split(batch.lengths.tolist())
    total = 0
    for start, steps, classes, text in zip(batch.starts, batch.steps.tolist(), batch.classes, texts, strict=True):
        wanted = classes[text]
        total += torch.nn.functional.ctc_loss(of_all[start : start + steps], wanted, [steps], [len(text)], 0, "sum")
    (whole,) = torch.autograd.grad(total / len(batch.texts), output)
    assert torch.allclose(short, whole, atol=1e-5)


def test_the_library_has_the_committed_weights():
    for name, module in export.NETWORKS.items():
        model = module.Network()
        weights.load(model, weights.FOLDER / f"{name}.npz")
        assert export.network(model) == (export.FOLDER / f"{name}.bin").read_bytes()
    assert (export.FOLDER / "classes.txt").read_text("utf-8") == "".join(alphabet.CLASSES)


def test_a_run_that_is_stopped_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(supply, "PEN_CHOICES_PER_ROUND", 6)
    monkeypatch.setattr(train, "CHECKPOINTS", tmp_path)
    # Otherwise the rate would depend on the number of rounds.
    monkeypatch.setattr(train, "share_of_learning_rate", lambda *_: 1)
    results = []
    for stops in [[2], [1, 2]]:
        for rounds in stops:
            train.train(train.parsed(["--rounds", str(rounds), "--out", str(tmp_path)]))
        results.append([file.read_bytes() for file in sorted(tmp_path.glob("*.npz"))])
        (tmp_path / "reader-0.checkpoint").unlink()
    assert len(results[0]) == 2
    assert results[0] == results[1]


def test_recent_rounds_are_replayed_only_while_no_new_one_is_ready():
    may_go_on = threading.Event()

    def slow_rounds():
        yield "first"
        may_go_on.wait()
        yield "second"

    given = supply.with_replays(slow_rounds(), 2)
    assert [next(given) for _ in range(3)] == [("first", True), ("first", False), ("first", False)]
    may_go_on.set()
    assert next(given) == ("second", True)
    assert all(not is_new for _, is_new in given)
