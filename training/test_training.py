"""Checks of the training code. They need its environment, so CI does not run them."""

from argparse import Namespace
from random import Random

import torch

from . import alphabet, export, fonts, phrases, recognizer, scenes, train, weights


def test_every_class_is_drawn():
    random = Random(0)
    drawable = fonts.characters_of(fonts.path_of("fonts-noto-core", "NotoSans-Regular.ttf"))
    drawn = {letter for _ in range(30_000) for letter in phrases.choose(random, drawable).translate(alphabet.FOLDING)}
    assert drawn == alphabet.OWN_SCRIPTS


def test_no_font_for_measuring_is_trained_on():
    trained = fonts.TRAINED + fonts.MORE_FOR_THE_JUDGE
    assert not {family.package for family in fonts.HELD_OUT} & {family.package for family in trained}


def test_the_short_loss_has_the_gradient_of_ctc_over_all_classes(monkeypatch):
    monkeypatch.setattr(recognizer, "PENALTY", 0)
    monkeypatch.setattr(recognizer, "WORDS_SHARE_OF_LOSS", 0)
    random = Random(0)
    drawn = [scenes.draw(random, scenes.choose_pens(random, fonts.HELD_OUT)) for _ in range(12)]
    batch = recognizer.batches(random, drawn)[0]
    output = torch.randn(recognizer.RIBBON_STEPS, len(alphabet.CLASSES) + recognizer.STEP, requires_grad=True)
    (short,) = torch.autograd.grad(recognizer.loss(lambda *_: output, batch), output)

    of_all = output[:, : len(alphabet.CLASSES)].log_softmax(1)
    texts = torch.tensor(batch.texts).split(batch.lengths)
    total = 0
    for start, steps, classes, text in zip(batch.starts, batch.steps, batch.classes, texts, strict=True):
        wanted = torch.from_numpy(classes)[text]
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
    monkeypatch.setattr(train, "PEN_CHOICES_PER_ROUND", 6)
    monkeypatch.setattr(train, "CHECKPOINTS", tmp_path)
    # Otherwise the rate would depend on the number of rounds.
    monkeypatch.setattr(train, "share_of_learning_rate", lambda *_: 1)
    results = []
    for stops in [[2], [1, 2]]:
        for rounds in stops:
            train.train(Namespace(run="reader", seed=0, rounds=rounds, bfloat16=False, start_from=None, out=tmp_path))
        results.append([(tmp_path / f"{name}.npz").read_bytes() for name in train.RUNS["reader"]])
        (tmp_path / "reader-0.checkpoint").unlink()
    assert results[0] == results[1]
