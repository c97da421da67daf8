"""From users' volumes to the z-scored slices that every later stage reads.

Inputs and targets are separate steps with separate folders, as for the brain. The mask chooses
the slice, but only the targets hold it.

| Kind | Holds, as (slices, rows, columns) |
|---|---|
| `pre`, `mask` | the pre-contrast image; where Guard looks, which is everywhere |
| `post`, `tumour` | the target phase; the tumour's mask |
| `pre_around`, `post_around` | for training cases, the slice with its neighbours |
"""

from pathlib import Path

import numpy as np

from virtual_contrast.breast.intensities import z_scored
from virtual_contrast.breast.scans import Phase, Tumour, choose_phase, phases_of, read_pre
from virtual_contrast.breast.slicing import Slicing
from virtual_contrast.data.cases import Case
from virtual_contrast.data.images import Image
from virtual_contrast.data.scan_notes import save_scan_note
from virtual_contrast.data.store import save, save_arrays
from virtual_contrast.progress import progress
from virtual_contrast.study.settings import Slices, Target, masks_are_optional

# On each side of the slice.
NEIGHBOURS = 2


def preprocess_inputs(cases: list[Case], slices: Slices, out: Path) -> None:
    for case in progress(cases, "Preprocessing case"):
        pre = read_pre(case, slices)
        save(out, case.name, "pre", pre.image)
        save(out, case.name, "mask", pre.image.with_voxels(np.ones(pre.image.grid.shape, bool)))
        save_scan_note(out, case.name, pre.own_grid, pre.image_hash, pre.axes)


def preprocess_targets(
    cases: list[Case], slices: Slices, target: Target, training: bool, out: Path
) -> None:
    for case in progress(cases, "Preprocessing case"):
        tumour = Tumour.read(case, required=not masks_are_optional(target, slices))
        slicing, phase = tumour.slicing(slices), choose_phase(case, tumour, target)
        pre, post = (phases_of(case)[number] for number in (0, phase))
        if "seg" in case.files:
            save(out, case.name, "tumour", slicing.cut(tumour.mask()))
        save(out, case.name, "post", _slices(post, slicing))
        save_arrays(out, case.name, "phase", {"phase": phase})
        if training and slices == "largest":
            for kind, own in (("pre_around", pre), ("post_around", post)):
                save(out, case.name, kind, _slices(own, slicing.around(NEIGHBOURS)))


def _slices(phase: Phase, slicing: Slicing) -> Image:
    cut = slicing.cut(phase.read(slicing.grid))
    return cut.with_voxels(z_scored(cut.voxels))
