"""Saving, loading and widening weights."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from virtual_contrast.errors import InputError
from virtual_contrast.files import atomic

FORMAT_VERSION = 1
NEW_HEAD_STD = 0.01

Weights = dict[str, Tensor]


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        # Given a path, torch would write its name into the file, and change its hash.
        torch.save({**content, "format_version": FORMAT_VERSION}, file)


def load_checkpoint(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} is from a newer virtual-contrast; upgrade to read it")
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
