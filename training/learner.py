"""One network with its optimisers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.05
LARGEST_GRADIENT = 2.0


def _as_matrix(kernels: torch.Tensor) -> torch.Tensor:
    """A row for each output. It shares the kernels' memory."""
    return kernels.detach().permute(0, 2, 3, 1).view(len(kernels), -1)


class Learner:
    """Muon trains the inner convolutions, which it does in far fewer steps than AdamW. AdamW trains the rest."""

    def __init__(self, model: nn.Module, loss: Callable[[nn.Module, Any], torch.Tensor], device: str) -> None:
        self.device = torch.device(device)
        self.model = model.to(self.device, memory_format=torch.channels_last)
        self.loss = loss
        self.inner = [weights for weights in model.parameters() if weights.dim() == 4][1:-1]
        self.matrices = [_as_matrix(kernels) for kernels in self.inner]
        rest = [weights for weights in model.parameters() if all(weights is not other for other in self.inner)]
        self.optimisers = [
            torch.optim.Muon(self.matrices, weight_decay=WEIGHT_DECAY, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=0.01, betas=(0.9, 0.99), fused=True),
        ]

    def step(self, batch: Any, share_of_learning_rate: float, in_bfloat16: bool) -> torch.Tensor:
        """Learns from one batch, and gives its loss."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=in_bfloat16):
            loss = self.loss(self.model, batch)
        self.model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), LARGEST_GRADIENT, foreach=True)
        for matrix, kernels in zip(self.matrices, self.inner, strict=True):
            matrix.grad = _as_matrix(kernels.grad)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share_of_learning_rate
            optimiser.step()
        return loss.detach()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in (self.model, *self.optimisers)]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, stored in zip((self.model, *self.optimisers), state, strict=True):
            part.load_state_dict(stored)
