"""Writes trained weights, the classes and the letter model in the form that rdp-ocr compiles in."""

import argparse
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from . import alphabet, controls, finder, judge, letter_model, recognizer, weights

FOLDER = Path(__file__).parent.parent / "rdp-ocr" / "weights"
NETWORKS = {"finder": finder, "recognizer": recognizer, "judge": judge, "controls": controls}


def _layer(convolution: nn.Conv2d) -> bytes:
    """A scale and a bias for each output, and then the weights as signed bytes."""
    kernels = convolution.weight.detach().permute(0, 2, 3, 1).flatten(1)
    scales = kernels.abs().amax(1).clamp(min=1e-12) / 127
    parts = [scales, convolution.bias.detach(), (kernels / scales[:, None]).round().to(torch.int8)]
    return b"".join(part.numpy().tobytes() for part in parts)


def network(model: nn.Module) -> bytes:
    """Each convolution in turn, with the batch normalisation after it folded in."""
    layers = []
    for module, following in pairwise([*model.eval().modules(), None]):
        if isinstance(module, nn.Conv2d):
            is_normalised = isinstance(following, nn.BatchNorm2d)
            layers.append(_layer(nn.utils.fuse_conv_bn_eval(module, following) if is_normalised else module))
    return b"".join(layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=weights.FOLDER, help="the folder of trained weights")
    options = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)
    for name, module in NETWORKS.items():
        model = module.Network()
        weights.load(model, options.weights / f"{name}.npz")
        (FOLDER / f"{name}.bin").write_bytes(network(model))
    (FOLDER / "classes.txt").write_text("".join(alphabet.CLASSES), "utf-8")
    (FOLDER / "letters.bin").write_bytes(letter_model.table())


if __name__ == "__main__":
    main()
