"""Guard on maps from anywhere, listed in a sheet."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from virtual_contrast.data.case_sheets import read_case_sheet
from virtual_contrast.data.cases import Case, one_per_patient
from virtual_contrast.data.images import Array, Image
from virtual_contrast.data.labels import ENHANCING, read_labels
from virtual_contrast.data.nifti import read_image, write_image
from virtual_contrast.data.sheets import write_sheet
from virtual_contrast.errors import InputError, Problems
from virtual_contrast.guard.calibration import Cohort
from virtual_contrast.guard.curves import GRID, Curves, measure_curves
from virtual_contrast.guard.maps import Evidence, guard_map
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.progress import log, progress
from virtual_contrast.study.settings import Guard

Result = TypeVar("Result")


def calibrate(
    sheet: Path,
    settings: Guard,
    out: Path,
    image: bool = True,
    models: str | None = None,
    enhancing_label: int | None = None,
) -> Thresholds:
    """Write thresholds from one case of each patient of the sheet."""
    listed = _read_cases(sheet, image, labelled=True)
    _check_not_inputs([out], sheet, listed)
    cases = one_per_patient(listed)
    curves = _for_each(cases, lambda case: _curves(case, GRID, enhancing_label))
    thresholds = Thresholds.calibrate(Cohort(curves, settings), cases, image, models)
    thresholds.write(out)
    return thresholds


def apply(sheet: Path, thresholds: Thresholds, out: Path, models: str | None = None) -> int:
    """Write `<out>/<case>.nii.gz` on each score's grid, and return how many."""
    _check_models(thresholds, models)
    cases = _read_cases(sheet, thresholds.image, labelled=False)
    paths = {case.name: out / f"{case.name}.nii.gz" for case in cases}
    _check_not_inputs(list(paths.values()), sheet, cases)
    if known := thresholds.set_by(cases):
        log.warning(
            "The guarantee does not cover the %d cases of calibration patients.", len(known)
        )

    def write(case: Case) -> None:
        evidence, score = _read_evidence(case)
        levels = guard_map(evidence, thresholds.flag_at, thresholds.support_at)
        write_image(paths[case.name], score.with_voxels(levels))

    return len(_for_each(cases, write))


def evaluate(
    sheet: Path,
    thresholds: Thresholds,
    out: Path,
    models: str | None = None,
    enhancing_label: int | None = None,
) -> list[dict[str, float]]:
    """Write a row of figures for each case, and return those of one case for each patient."""
    _check_models(thresholds, models)
    cases = _read_cases(sheet, thresholds.image, labelled=True)
    _check_not_inputs([out], sheet, cases)
    problems = Problems()
    for case in thresholds.set_by(cases):
        problems.add(f"case {case.name}: its patient helped to set these thresholds; leave it out")
    problems.raise_any()
    both = sorted({thresholds.flag_at, thresholds.support_at}, reverse=True)
    indices = both.index(thresholds.flag_at), both.index(thresholds.support_at)
    curves = _for_each(cases, lambda case: _curves(case, np.array(both), enhancing_label))
    figures = {
        case.name: curve.figures(*indices) for case, curve in zip(cases, curves, strict=True)
    }
    write_sheet(out, ({"case": name, **row} for name, row in figures.items()))
    return [figures[case.name] for case in one_per_patient(cases)]


def _read_cases(sheet: Path, image: bool, labelled: bool) -> list[Case]:
    needed = {"score": True, "reader": image, "mask": True, "seg": labelled}
    return read_case_sheet(sheet, [column for column in needed if needed[column]])


def _check_models(thresholds: Thresholds, models: str | None) -> None:
    if models and thresholds.models and models != thresholds.models:
        raise InputError(
            f"these thresholds belong to the models {thresholds.models!r}, not {models!r}; "
            "calibrate again"
        )


def _check_not_inputs(outputs: Sequence[Path], sheet: Path, cases: Sequence[Case]) -> None:
    inputs = {sheet.resolve(), *(file.resolve() for case in cases for file in case.files.values())}
    for path in outputs:
        if path.resolve() in inputs:
            raise InputError(f"{path} is one of the inputs; choose another --out")


def _for_each(cases: Sequence[Case], work: Callable[[Case], Result]) -> list[Result]:
    problems, results = Problems(), []
    for case in progress(cases, "Case"):
        with problems.about(f"case {case.name}"):
            results.append(work(case))
    problems.raise_any()
    return results


def _curves(case: Case, thresholds: Array, enhancing_label: int | None) -> Curves:
    evidence, score = _read_evidence(case)
    labels = _beside(score, read_labels(case.files["seg"], enhancing_label), case.files["seg"])
    return measure_curves(evidence, labels == ENHANCING, thresholds)


def _read_evidence(case: Case) -> tuple[Evidence, Image]:
    score = read_image(case.files["score"])
    mask = _beside(score, read_image(case.files["mask"]), case.files["mask"]) > 0
    if not mask.any():
        raise InputError(f"its mask, {case.files['mask']}, is empty")
    maps = {"score": score.voxels}
    if "reader" in case.files:
        maps["reader"] = _beside(score, read_image(case.files["reader"]), case.files["reader"])
    for name, voxels in maps.items():
        # Scaled integers can overshoot 1 by rounding.
        if not (np.abs(voxels[mask] - 0.5) <= 0.5001).all():
            raise InputError(f"{case.files[name]} must hold probabilities, from 0 to 1")
    evidence = Evidence.of(score.voxels.clip(0, 1), maps.get("reader"), mask, score.grid.spacing)
    return evidence, score


def _beside(score: Image, image: Image, path: Path) -> Array:
    """The image's voxels in the score's order. Guard never interpolates."""
    own, other = score.upright(), image.upright()
    if not own.grid.matches(other.grid):
        raise InputError(f"{path} is not on the grid of its score; resample it")
    return image.on(score.grid).voxels
