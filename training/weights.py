"""The files that hold trained weights."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

FOLDER = Path(__file__).parent / "weights"


def save(model: nn.Module, path: Path) -> None:
    """In half precision, which reads as well and takes half the room."""
    floats = {name: tensor for name, tensor in model.state_dict().items() if tensor.is_floating_point()}
    arrays = {name: tensor.half().cpu().numpy() for name, tensor in floats.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part.npz")
    np.savez(partial, **arrays)
    partial.replace(path)


def load(model: nn.Module, path: Path) -> None:
    with np.load(path) as arrays:
        stored = {name: torch.from_numpy(array) for name, array in arrays.items()}
    # Batch normalisation also counts its batches, which nothing needs.
    counters = {name: tensor for name, tensor in model.state_dict().items() if not tensor.is_floating_point()}
    model.load_state_dict(stored | counters)
