"""From users' files to the arrays that every later stage reads.

Inputs and targets are separate steps with separate folders, so that a step which must not see
a T1c or a label is never given one.

| Kind | Grid | Holds |
|---|---|---|
| `inputs`, `brain` | the networks' | T1, T2 and FLAIR in [0, 1]; the mask |
| `mask`, `scan_t1` | the scan's, upright and cropped | the mask to score in; T1 |
| `t1c`, `labels` | the networks' to learn from, the scan's to score | |
"""

import json
from pathlib import Path

import numpy as np

from virtual_contrast.brain.scans import read_scans, read_targets
from virtual_contrast.data.cases import Case
from virtual_contrast.data.image_files import read_grid
from virtual_contrast.data.scan_notes import save_scan_note
from virtual_contrast.data.store import Store, save
from virtual_contrast.files import write_json
from virtual_contrast.progress import progress


def choose_spacing(cases: list[Case], spacing: Path) -> None:
    """Networks work at the training cases' median spacing."""
    spacings = [read_grid(case.files["t1"]).upright().spacing for case in cases]
    write_json(spacing, np.median(spacings, axis=0).tolist())


def preprocess_inputs(cases: list[Case], spacing: Path, out: Path) -> None:
    working_spacing = tuple(json.loads(spacing.read_bytes()))
    for case in progress(cases, "Preprocessing case"):
        scans = read_scans(case)
        share = scans.brain.astype(np.float32).on(scans.brain.grid.with_spacing(working_spacing))
        # Generous, so that the scan's outermost voxels get a value on the way back.
        brain = share.with_voxels(share.voxels > 0.01)
        save(out, case.name, "inputs", scans.inputs.between(scans.brain, brain).astype(np.float16))
        save(out, case.name, "brain", brain)
        save(out, case.name, "mask", scans.brain)
        save(out, case.name, "scan_t1", scans.inputs.channel(0).astype(np.float16))
        save_scan_note(out, case.name, scans.own_grid, scans.image_hash)


def preprocess_targets(
    cases: list[Case], store: Store, enhancing_label: int | None, held_out: bool, out: Path
) -> None:
    for case in progress(cases, "Preprocessing case"):
        scan_brain = store.load(case.name, "mask")
        t1c, labels = read_targets(case, scan_brain, enhancing_label)
        brain = scan_brain if held_out else store.load(case.name, "brain")
        save(out, case.name, "t1c", t1c.between(scan_brain, brain).astype(np.float16))
        save(out, case.name, "labels", labels.within(brain))
