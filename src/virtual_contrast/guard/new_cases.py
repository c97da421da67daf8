"""A new case's image and map, under thresholds that were set before."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from virtual_contrast.data.cases import Case
from virtual_contrast.data.grids import at_scan_resolution
from virtual_contrast.data.images import Array, fullest_slice
from virtual_contrast.data.scan_notes import write_on_own_grid
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.guard.alarm import as_matrix
from virtual_contrast.guard.maps import PER_UNIT, Level, guard_map
from virtual_contrast.guard.stored import stored_evidence
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.progress import progress
from virtual_contrast.study.delivery import Delivery


def deliver(
    cases: list[Case],
    keys_of_cases: dict[str, str],
    store: Store,
    kind: str,
    method: str,
    thresholds: Path | None,
    folder: Path,
) -> None:
    """Write each case into the folder of a `Delivery`. `kind` is its image before contrast."""
    delivery, calibrated = Delivery(folder), Thresholds.read(thresholds) if thresholds else None
    for case in progress(cases, "Writing case"):
        name, (image_file, map_file) = case.name, delivery.files(case)
        # Until all is written, no earlier record may vouch for these files.
        for earlier in (delivery.records / name / "record.npz", map_file):
            earlier.unlink(missing_ok=True)
        image = at_scan_resolution(store.load(name, "image"), store, name).astype(np.float32)
        write_on_own_grid(image_file, image, store, name)
        record = store.arrays(name, "scan") | {
            "key": keys_of_cases[name],
            "spacing": image.grid.spacing,
        }
        stacks = {"before": store.load(name, kind).voxels, "synthetic": image.voxels}
        z, marked = len(image.voxels) // 2, None
        if calibrated:
            levels, figures = _guard(store, name, calibrated)
            marked = image.with_voxels(levels)
            write_on_own_grid(map_file, marked, store, name)
            record, stacks = record | figures, stacks | {"levels": levels}
            z = fullest_slice(levels) if levels.any() else z
        shutil.rmtree(delivery.dicom(case), ignore_errors=True)
        if case.scan.is_dir():
            from virtual_contrast.data.formats.derived_dicom import write_derived  # Slow to import.

            write_derived(delivery.dicom(case), case.scan, image, marked, method)
        preview = {title: stack[z] for title, stack in stacks.items()}
        save_arrays(delivery.records, name, "record", record | preview)


def _guard(store: Store, case: str, thresholds: Thresholds) -> tuple[Array, dict[str, Any]]:
    evidence = stored_evidence(store, case, thresholds.score)
    levels = guard_map(evidence, thresholds.flag_at, thresholds.support_at)
    counts = np.bincount(levels.ravel(), minlength=len(Level))
    sizes = counts * evidence.voxel_size / PER_UNIT[evidence.unit]
    return levels, {
        "unit": evidence.unit,
        "supported": sizes[Level.SUPPORTED],
        "check": sizes[Level.CHECK],
        "profile": as_matrix([store.arrays(case, "profile")])[0],
    }
