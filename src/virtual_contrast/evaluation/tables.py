"""A study's tables: one row a case, the summary, and Guard under each of its losses."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import numpy as np

from virtual_contrast.data.cases import Case
from virtual_contrast.data.images import Array
from virtual_contrast.data.sheets import write_sheet
from virtual_contrast.data.store import Store
from virtual_contrast.evaluation.intervals import estimate, guard_estimates, resample
from virtual_contrast.guard.calibration import Cohort
from virtual_contrast.guard.curves import GRID
from virtual_contrast.guard.held_out import HeldOut
from virtual_contrast.progress import progress
from virtual_contrast.study.settings import Guard, Variant

Row = dict[str, object]


def write_tables(
    cases: list[Case],
    methods: dict[str, Store],
    settings: Guard,
    seed: int,
    by_case: Path,
    summary: Path,
    losses: Path,
) -> None:
    """`methods` holds each method's stored metrics and curves."""
    tables: dict[Path, list[Row]] = {by_case: [], summary: [], losses: []}
    # Every method is resampled alike, so that their intervals are comparable.
    copies = resample(len({case.patient for case in cases}), seed)
    for method in progress(methods, "Summarising method"):
        held_out = HeldOut(cases, methods[method], settings)
        metrics = [methods[method].arrays(case.name, "metrics") for case in cases]
        for path, rows in (
            (by_case, _case_rows(cases, metrics, held_out)),
            (summary, _summary_rows(cases, metrics, held_out, copies)),
            (losses, _loss_rows(held_out)),
        ):
            tables[path] += [{"cohort": "test", "method": method, **row} for row in rows]
    for path, table in tables.items():
        write_sheet(path, table)


def _case_rows(
    cases: list[Case], metrics: list[dict[str, float]], held_out: HeldOut
) -> Iterator[Row]:
    for case, values in zip(cases, metrics, strict=True):
        yield {"case": case.name, "patient": case.patient, **values, **held_out.figures(case.name)}


def _summary_rows(
    cases: list[Case], metrics: list[dict[str, float]], held_out: HeldOut, copies: Array
) -> Iterator[Row]:
    position = {case.patient: index for index, case in enumerate(held_out.calibrating)}
    case_copies = copies[:, [position[case.patient] for case in cases]]
    estimates = {
        name: estimate(np.array([values[name] for values in metrics]), case_copies)
        for name in metrics[0]
    }
    curves = [held_out.curves[case.name] for case in held_out.calibrating]
    for name, value in (estimates | guard_estimates(curves, held_out.cohort, copies)).items():
        if value:
            yield {"metric": name, **asdict(value)}


def _loss_rows(held_out: HeldOut) -> Iterator[Row]:
    curves = [held_out.curves[case.name] for case in held_out.calibrating]
    for variant in get_args(Variant):
        cohort = Cohort(curves, held_out.cohort.settings.model_copy(update={"variant": variant}))
        flags, supports = cohort.leave_one_out()
        losses = cohort.losses[np.arange(len(curves)), flags][cohort.counts]
        figures = [case.figures(*pair) for case, *pair in zip(curves, flags, supports, strict=True)]
        yield {
            "variant": variant,
            "lambda_hat": float(GRID[cohort.calibrate()[0]]),
            "loss": float(losses.mean()) if losses.size else np.nan,
            "review_burden_ml": float(np.mean([each["review_burden_ml"] for each in figures])),
            "n": losses.size,
        }
