"""Losses that both organs use."""

import torch
from torch import Tensor
from torch.nn import functional


def dice_loss(probabilities: Tensor, regions: Tensor) -> Tensor:
    """Over the batch, for (batch, regions, ...)."""
    axes = (0, *range(2, regions.ndim))
    overlap = 2 * (probabilities * regions).sum(axes)
    dice = (overlap + 1) / (probabilities.sum(axes) + regions.sum(axes) + 1)
    return 1 - dice.mean()


def segmentation_loss(logits: Tensor, regions: Tensor) -> Tensor:
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, regions)
    return dice_loss(torch.sigmoid(logits), regions) + cross_entropy
