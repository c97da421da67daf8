"""Saving, loading and widening weights."""

import io
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from virtual_contrast.files import atomic, check_format

FORMAT_VERSION = 1
NEW_HEAD_STD = 0.01

Weights = dict[str, Tensor]


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    # Writing a file itself, torch would put its name into it, and garble the error of a full disk.
    buffer = io.BytesIO()
    torch.save({**content, "format_version": FORMAT_VERSION}, buffer)
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    check_format(path, content["format_version"], FORMAT_VERSION)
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
