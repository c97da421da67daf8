"""The table and the small report of `predict`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from virtual_contrast.data.cases import Case
from virtual_contrast.data.images import Array
from virtual_contrast.data.sheets import write_sheet
from virtual_contrast.data.store import Store
from virtual_contrast.guard.alarm import FEATURES
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.report.organs import UNITS, windowed
from virtual_contrast.report.pictures import KEY, OVERLAY, SIDES
from virtual_contrast.report.templates import data_uri, write_page
from virtual_contrast.study.card import Card
from virtual_contrast.study.delivery import Delivery
from virtual_contrast.study.manifest import Manifest

MOST_PICTURES = 100
PICTURE_PIXELS = 300

Record = Mapping[str, Any]


def summarise(
    cases: list[Case], folder: Path, models: Path, method: str, thresholds: Path | None
) -> None:
    """Write `volumes.csv`, `shift.csv` and `report.html` for these cases of a `Delivery`."""
    records, manifest = Store([Delivery(folder).records]), Manifest.read(models / "manifest.json")
    calibrated = Thresholds.read(thresholds) if thresholds else None
    card, rows, profiles = Card.read(models / "card.json"), [], {}
    pictures: dict[str, dict[str, Any]] = {}
    for case in cases:
        record = records.arrays(case.name, "record")
        row: dict[str, Any] = {"case": case.name}
        if calibrated:
            row |= {f"{level}_{record['unit']}": record[level] for level in ("supported", "check")}
            row["caveat"] = _caveat(case, record, manifest, calibrated)
            row["shift_p_value"] = math.nan
            if not row["caveat"]:
                profiles[case.name] = dict(zip(FEATURES, record["profile"], strict=True))
                row["shift_p_value"] = calibrated.shift_p_value(profiles[case.name])
        rows.append(row)
        if len(pictures) < MOST_PICTURES:
            pictures[case.name] = _pictures(record, card)
    comparable = [case for case in cases if case.name in profiles]
    verdict = calibrated.verdict(comparable, profiles) if calibrated else None
    verdicts = [{"cohort": "new", **verdict.row()}] if verdict else []
    write_sheet(folder / "shift.csv", verdicts, ["cohort"])
    write_sheet(folder / "volumes.csv", rows)
    write_page(
        folder / "report.html",
        "new-cases.html.j2",
        card=card,
        method=method,
        thresholds=calibrated,
        verdict=verdict,
        rows=rows,
        pictures=pictures,
        units=UNITS,
        key=dict(list(KEY.items())[:2]),
    )


def _caveat(case: Case, record: Record, manifest: Manifest, thresholds: Thresholds) -> str:
    """Why the guarantee does not cover this case, as far as can be told."""
    if manifest.has_seen(case, record["image_hash"]):
        return "the models learned from this patient"
    if thresholds.set_by([case]) or record["image_hash"] in thresholds.calibration_hashes:
        return "this patient helped to set the thresholds"
    if record["unit"] != thresholds.unit and thresholds.slices == "largest":
        return "the bound covers only the slice where the tumour is largest"
    if record["unit"] != thresholds.unit:
        return "the bound covers whole volumes only"
    return ""


def _pictures(record: Record, card: Card) -> dict[str, Any]:
    greys = [record["before"], record["synthetic"]]
    # The brain's images span 0 to 1 already.
    greys = windowed(*greys) if card.organ == "breast" else greys
    before, synthetic = (np.dstack([each.astype(np.float32).clip(0, 1)] * 3) for each in greys)
    panels = {"Before contrast": before, "Synthetic": synthetic}
    if "levels" in record:
        # The overlay lists Supported before Check.
        marks = OVERLAY[[0, 2, 1]][record["levels"]]
        panels["Guard"] = synthetic + marks[..., 3:] * (marks[..., :3] - synthetic)
    size_mm = np.multiply(before.shape[:2], record["spacing"][1:])
    size = np.maximum(PICTURE_PIXELS * size_mm[::-1] / size_mm.max(), 1).astype(int)
    return {
        "panels": {title: _encode(rgb, size) for title, rgb in panels.items()},
        "sides": SIDES[record["axes"][-1:]],
    }


def _encode(rgb: Array, size: Array) -> str:
    picture = Image.fromarray(np.round(255 * rgb).astype(np.uint8))
    return data_uri(picture.resize(tuple(size), Image.Resampling.BOX).save, "webp", quality=90)
