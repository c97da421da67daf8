"""Writing files so that a partial one is never taken for a result."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from virtual_contrast.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        # Or a power cut could keep the new name and lose the content.
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial(path: Path) -> None:
    """Remove what a killed process left of writing `path`."""
    for partial in path.parent.glob(f".partial-*-{glob.escape(path.name)}"):
        partial.unlink()


def copy_files(sources: list[Path], copies: list[Path]) -> None:
    for source, copy in zip(sources, copies, strict=True):
        with atomic(copy) as partial:
            shutil.copyfile(source, partial)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def check_format(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{path} is from a newer virtual-contrast; upgrade to read it")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
