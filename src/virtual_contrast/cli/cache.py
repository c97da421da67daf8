"""Folders in the user's cache, which several runs may ask for at once."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def cached_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Unless it exists, `fill` makes it under another name, so that it is never seen in part."""
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            fill(partial := folder.with_suffix(".partial"))
            partial.rename(folder)
    return folder
