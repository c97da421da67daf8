"""The batches that the training loop draws."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from virtual_contrast.hashing import seed_from
from virtual_contrast.learning.device import Device

Batch = dict[str, Any]
DrawBatch = Callable[[np.random.Generator], Batch]


class _SeededBatches(Dataset[Batch]):
    """Batch n depends on the seed and n alone, not on who draws it, or after what."""

    def __init__(self, draw_batch: DrawBatch, seed: int) -> None:
        self.draw_batch, self.seed = draw_batch, seed

    def __getitem__(self, index: int) -> Batch:
        return self.draw_batch(np.random.default_rng(seed_from(self.seed, index)))


def seeded_batches(
    draw_batch: DrawBatch, seed: int, steps: range, per_step: int, device: Device
) -> Iterator[Batch]:
    # On a CPU the network itself needs every thread of the job.
    workers = torch.get_num_threads() - 1 if device.is_gpu else 0
    loader = DataLoader(
        _SeededBatches(draw_batch, seed),
        batch_size=None,
        sampler=range(steps.start * per_step, steps.stop * per_step),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        pin_memory=device.is_gpu,
    )
    return iter(loader)
