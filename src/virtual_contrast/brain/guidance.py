"""The loss on the region outputs that both members gain with the prior."""

import torch
from torch import Tensor
from torch.nn import functional


def segmentation_loss(logits: Tensor, regions: Tensor) -> Tensor:
    """Dice over the batch, plus binary cross-entropy, for (batch, regions, ...)."""
    axes = (0, *range(2, logits.ndim))
    probabilities = torch.sigmoid(logits)
    overlap = 2 * (probabilities * regions).sum(axes)
    dice = (overlap + 1) / (probabilities.sum(axes) + regions.sum(axes) + 1)
    return 1 - dice.mean() + functional.binary_cross_entropy_with_logits(logits, regions)
