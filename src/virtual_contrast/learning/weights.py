"""Saving, loading and widening weights."""

import argparse
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from virtual_contrast.errors import InputError
from virtual_contrast.files import atomic, check_format

FORMAT_VERSION = 1
NEW_HEAD_STD = 0.01

_SCALAR = np.float64(0).__reduce__()[0]
# nnU-Net's checkpoints hold NumPy's numbers, under the names of NumPy 1 or 2.
_HARMLESS: list[Any] = [
    *(_SCALAR, (_SCALAR, "numpy.core.multiarray.scalar"), np.dtype, argparse.Namespace),
    *{type(np.dtype(code)) for code in "?bhilqBHILQefd"},
]

Weights = dict[str, Tensor]


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    # Writing a file itself, torch would put its name into it, and garble the error of a full disk.
    buffer = io.BytesIO()
    torch.save({**content, "format_version": FORMAT_VERSION}, buffer)
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Ours or another program's, unless loading it would run code."""
    try:
        with torch.serialization.safe_globals(_HARMLESS):
            content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(f"{path} is damaged, or would run code when loaded") from None
    except (RuntimeError, EOFError):
        raise InputError(f"{path} cannot be read; copy it again") from None
    check_format(path, content.get("format_version", 0), FORMAT_VERSION)
    return content


def widen(base: Weights, network: nn.Module) -> None:
    """Load a base model into a network with more inputs and outputs.

    New inputs get zero weights, so the outputs that the base has start unchanged.
    """
    widened = {}
    for name, wide in network.state_dict().items():
        narrow = base[name]
        widened[name] = torch.zeros_like(wide)
        if wide.ndim > 1:
            widened[name][len(narrow) :].normal_(std=NEW_HEAD_STD)
        widened[name][tuple(map(slice, narrow.shape))] = narrow
    network.load_state_dict(widened)
