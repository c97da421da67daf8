"""`report.html`: one file that needs no network."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from virtual_contrast.data.store import Store
from virtual_contrast.guard.alarm import LEVEL, Verdict
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.report import breast, plots
from virtual_contrast.report.organs import ORGANS, UNITS
from virtual_contrast.report.pictures import ERROR, KEY, CaseVolumes, cases_figure
from virtual_contrast.report.style import STYLE, save_figure
from virtual_contrast.report.tables import Row, Tables
from virtual_contrast.report.templates import write_page
from virtual_contrast.report.viewer import viewer_cases
from virtual_contrast.study.paths import versions_folder

Drawings = dict[str, Callable[[], Figure]]


def write_report(
    about: dict[str, Any],
    tables: list[Path],
    thresholds: list[Path],
    curves: list[Path],
    store: Store,
    files: list[Path],
    report: Path,
) -> None:
    """Summarise every method, picture the first, and write each figure of `files` as a PDF.

    `thresholds` holds that method's, or none in a study without Guard.
    """
    results = Tables(tables)
    drawings: Drawings = {
        "trade-off": lambda: breast.trade_off_plot(results),
        "boxes": lambda: breast.box_plots(results),
        "errors": lambda: breast.error_maps(results, store, about["study"], about["suffix"]),
        "training": lambda: plots.training_plot(curves),
    }
    values: dict[str, Any] = {"thresholds": None, "verdicts": {}, "without_peak": []}
    if about["settings"]["organ"] == "breast":
        values["without_peak"] = breast.peaks_before_contrast(store)
    if thresholds:
        of_guard, more = _guard_parts(about, results, Thresholds.read(*thresholds), store)
        drawings, values = drawings | of_guard, values | more
    caveat = "Generated phantoms. " * ("test" in about["phantoms"]) + "Research only."
    with rc_context(STYLE):
        figures = {pdf.stem: save_figure(drawings[pdf.stem](), pdf, caveat) for pdf in files}
    write_page(
        report,
        "report.html.j2",
        **about,
        **values,
        tables=results,
        method=results.methods()[0],
        organ=ORGANS[about["settings"]["organ"]],
        figures=figures,
        versions=_versions(report.parent),
    )


def _guard_parts(
    about: dict[str, Any], results: Tables, thresholds: Thresholds, store: Store
) -> tuple[Drawings, dict[str, Any]]:
    method, organ = results.methods()[0], ORGANS[about["settings"]["organ"]]
    loss_name = "miss" if thresholds.variant == "voxel" else f"{thresholds.variant} loss"
    rows = results.rows("cases", method=method)
    chosen = choose_cases([row for row in rows if row["cohort"] == "test"])
    read = partial(CaseVolumes.read, organ, store, about["study"], method, about["suffix"])
    drawings: Drawings = {
        "cases": lambda: cases_figure(
            {row["reason"].capitalize(): (read(row["case"]), row["on_miss"]) for row in chosen},
            organ.zoom_mm,
        ),
        "gates": lambda: breast.gates_figure(store, [row["case"] for row in chosen]),
        "burden": lambda: plots.burden_plot(results, method),
        "calibration-size": lambda: plots.calibration_size_plot(results, method, loss_name),
        "alarm-power": lambda: plots.alarm_power_plot(results, thresholds.alpha, loss_name),
    }
    return drawings, {
        "unit": UNITS[results.unit],
        "loss_name": loss_name,
        "alarm_level": LEVEL,
        "thresholds": thresholds,
        "verdicts": Verdict.read_all(results.files["shift"]),
        "chosen": chosen,
        "viewer": viewer_cases(viewing_order(chosen, rows), read),
        "held_out": len(rows),
        "key": KEY,
        "error_range": ERROR.norm.vmax,
    }


def choose_cases(rows: list[Row]) -> list[Row]:
    """By a fixed rule, so that none is picked for its looks: the paper's lower quartile of ET
    volume, and the largest miss."""
    positive = [row for row in rows if not math.isnan(row["miss"])]
    if not positive:
        return [rows[0] | {"reason": "the first case", "on_miss": False}]
    typical = sorted(positive, key=lambda row: row["et_ml" if "et_ml" in row else "et_cm2"])[
        len(positive) // 4
    ]
    worst = max(positive, key=lambda row: row["miss"])
    chosen = [worst | {"reason": "the worst miss", "on_miss": True}] if worst["miss"] else []
    if typical is not worst or not chosen:
        chosen.insert(0, typical | {"reason": "a typical case", "on_miss": False})
    return chosen


def viewing_order(chosen: list[Row], rows: list[Row]) -> list[Row]:
    """The chosen cases, then the cohorts in turn, so that each is seen if not all cases fit."""
    names = {row["case"] for row in chosen}
    seen: dict[str, Iterator[int]] = defaultdict(itertools.count)
    others = [row for row in rows if row["case"] not in names]
    return chosen + sorted(others, key=lambda row: next(seen[row["cohort"]]))


def _versions(results: Path) -> dict[str, list[str]]:
    versions = defaultdict(set)
    for file in versions_folder(results).glob("[!.]*.json"):
        for package, version in json.loads(file.read_bytes()).items():
            versions[package].add(version)
    return {package: sorted(versions[package]) for package in sorted(versions)}
