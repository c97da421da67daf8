"""Guard within a study, where the held-out patients both calibrate it and are scored by it.

Each patient's map and figures use thresholds from all the other patients.
"""

from collections.abc import Sequence
from pathlib import Path

from virtual_contrast.data.cases import Case, one_per_patient
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.scan_notes import image_hash, write_on_own_grid
from virtual_contrast.data.store import Store, save_arrays
from virtual_contrast.guard.calibration import Cohort
from virtual_contrast.guard.curves import GRID, Curves, measure_curves
from virtual_contrast.guard.maps import Evidence, guard_map
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.progress import log, progress
from virtual_contrast.study.manifest import Manifest, identify_models
from virtual_contrast.study.settings import Guard


class HeldOut:
    """The curves of a method's held-out cases, and the thresholds that each case gets."""

    def __init__(self, cases: Sequence[Case], store: Store, settings: Guard) -> None:
        self.curves = {case.name: Curves(**store.arrays(case.name, "curves")) for case in cases}
        self.calibrating = one_per_patient(cases)
        self.cohort = Cohort([self.curves[case.name] for case in self.calibrating], settings)
        patients = [case.patient for case in self.calibrating]
        by_patient = dict(
            zip(patients, zip(*self.cohort.leave_one_out(), strict=True), strict=True)
        )
        self.indices = {case.name: by_patient[case.patient] for case in cases}

    def figures(self, case: str) -> dict[str, float]:
        return self.curves[case].figures(*self.indices[case])


def stored_evidence(store: Store, case: str) -> Evidence:
    brain = store.load(case, "scan_brain")
    reader = store.load(case, "reader").voxels if store.has(case, "reader") else None
    return Evidence.of(store.load(case, "score").voxels, reader, brain.voxels, brain.grid.spacing)


def write_curves(store: Store, out: Path) -> None:
    for case in progress(store.cases, "Curves of case"):
        enhancing = store.load(case, "labels").voxels == ENHANCING
        curves = measure_curves(stored_evidence(store, case), enhancing)
        save_arrays(out, case, "curves", vars(curves))


def calibrate_study(
    cases: list[Case],
    store: Store,
    settings: Guard,
    image: bool,
    manifest: Path,
    models: list[Path],
    members: dict[str, float],
    thresholds: list[Path],
) -> None:
    """Write the thresholds for new patients, once it is sure that no model has seen these."""
    Manifest.read(manifest).check_unseen(cases, [image_hash(store, case.name) for case in cases])
    held_out = HeldOut(cases, store, settings)
    result = Thresholds.calibrate(
        held_out.cohort, held_out.calibrating, image, identify_models(models, members)
    )
    for warning in result.warnings(left_out=1):
        log.warning(warning)
    for path in thresholds:
        result.write(path)


def write_maps(cases: list[Case], store: Store, settings: Guard, files: list[Path]) -> None:
    held_out = HeldOut(cases, store, settings)
    for case, path in progress(list(zip(cases, files, strict=True)), "Map of case"):
        flag_at, support_at = GRID[list(held_out.indices[case.name])]
        levels = guard_map(stored_evidence(store, case.name), flag_at, support_at)
        brain = store.load(case.name, "scan_brain")
        write_on_own_grid(path, brain.with_voxels(levels), store, case.name)
