"""A folder of snapshots, each a whole model."""

from pathlib import Path
from typing import Any

from virtual_contrast.learning.weights import load_checkpoint, save_checkpoint

Model = dict[str, Any]


def keep_snapshots(snapshots: list[Path], description: Model, out: Path) -> None:
    """Make each snapshot a whole model, by adding what is needed to build its network."""
    for snapshot in snapshots:
        save_checkpoint(out / snapshot.name, {**description, **load_checkpoint(snapshot)})


def snapshots_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.pt"))
