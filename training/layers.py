"""The two building blocks of the networks."""

import torch
from torch import nn

Size = int | tuple[int, int]


def convolution(
    inputs: int, outputs: int, kernel: Size, stride: Size = 1, padding: Size = 0, dilation: Size = 1
) -> nn.Module:
    """With batch normalisation, which folds into the weights after training, and a rectifier."""
    weights = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(weights, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, branch: nn.Module) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.branch(features)
