"""Guard within a study.

The test patients both calibrate it and are scored by it, so each one's map and figures use
thresholds from all the others. External cohorts get the thresholds from all of them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from virtual_contrast.data.cases import Case, one_per_patient
from virtual_contrast.data.images import Array
from virtual_contrast.data.scan_notes import image_hash, write_on_own_grid
from virtual_contrast.data.store import Store
from virtual_contrast.files import file_hash
from virtual_contrast.guard.calibration import Cohort
from virtual_contrast.guard.curves import GRID
from virtual_contrast.guard.maps import guard_map
from virtual_contrast.guard.stored import READER, load_curves, stored_evidence
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.progress import log, progress
from virtual_contrast.study.manifest import Manifest, identify_models
from virtual_contrast.study.settings import Guard, Slices


class HeldOut:
    """The curves of a cohort's cases under one method, and the thresholds that each case gets."""

    def __init__(
        self,
        cases: Sequence[Case],
        store: Store,
        settings: Guard,
        reader: str = READER,
        calibrated_on: Sequence[Case] = (),
    ) -> None:
        """Patients are left out in turn, unless the thresholds are `calibrated_on` others."""
        self.curves = {c.name: load_curves(store, c.name, settings.score, reader) for c in cases}
        self.patients = one_per_patient(cases)
        self.patients_curves = [self.curves[case.name] for case in self.patients]
        self.cohort = Cohort(self.patients_curves, settings)
        self.frozen: tuple[int, int] | None = None
        if calibrated_on:
            self.frozen = HeldOut(calibrated_on, store, settings, reader).cohort.calibrate()
        own = self.indices_in(np.ones(len(self.patients), int)).T
        by_patient = dict(zip((case.patient for case in self.patients), own, strict=True))
        self.indices = {case.name: by_patient[case.patient] for case in cases}

    def indices_in(self, copies: Array) -> Array:
        """Each patient's indices of lambda and mu, (2, patients), in a bootstrap sample."""
        if self.frozen:
            return np.tile(self.frozen, (len(copies), 1)).T
        return np.array(self.cohort.leave_one_out(copies))

    def figures(self, case: str) -> dict[str, float]:
        return self.curves[case].figures(*self.indices[case])


def calibrate_study(
    cases: list[Case],
    store: Store,
    settings: Guard,
    image: bool,
    manifest: Path,
    models: list[Path],
    method: str,
    members: dict[str, float],
    thresholds: Path,
    for_models: Path,
    slices: Slices | None = None,
) -> None:
    """Write the thresholds for new patients, once it is sure that no model has seen these."""
    images = [image_hash(store, case.name) for case in cases]
    Manifest.read(manifest).check_unseen(cases, images)
    held_out = HeldOut(cases, store, settings)
    profiles = [store.arrays(case.name, "profile") for case in held_out.patients]
    identity = identify_models(map(file_hash, models), method, members)
    result = Thresholds.calibrate(
        held_out.cohort, held_out.patients, profiles, image, identity, slices
    )
    for warning in result.warnings(left_out=1):
        log.warning(warning)
    result.calibration_hashes = sorted(images)
    result.write(thresholds)
    result.without_names().write(for_models)


def write_maps(
    cases: list[Case], store: Store, settings: Guard, calibrated_on: list[Case], files: list[Path]
) -> None:
    held_out = HeldOut(cases, store, settings, calibrated_on=calibrated_on)
    for case, path in progress(list(zip(cases, files, strict=True)), "Map of case"):
        evidence = stored_evidence(store, case.name, settings.score)
        levels = guard_map(evidence, *GRID[held_out.indices[case.name]])
        mask = store.load(case.name, "mask")
        write_on_own_grid(path, mask.with_voxels(levels), store, case.name)
