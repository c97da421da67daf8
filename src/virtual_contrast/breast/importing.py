"""Breast images that were made elsewhere, as a method's images."""

from pathlib import Path

from virtual_contrast.breast.scans import read_synthetic
from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import own_grid
from virtual_contrast.data.store import Store, save
from virtual_contrast.progress import progress


def import_images(cases: list[Case], key: str, store: Store, out: Path) -> None:
    """`key` names each case's file."""
    for case in progress(cases, "Reading case"):
        image = read_synthetic(case.files[key], own_grid(store, case.name))
        save(out, case.name, "image", image.on(store.load(case.name, "pre").grid))
