"""`report.html`: one file that needs no network."""

from collections import Counter
from pathlib import Path

from jinja2 import StrictUndefined, Template

from virtual_contrast import __version__
from virtual_contrast.data.labels import ENHANCING
from virtual_contrast.data.nifti import read_image
from virtual_contrast.data.sheets import Row, read_sheet
from virtual_contrast.data.store import Store
from virtual_contrast.files import write_text
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.report.pictures import COLOURS, CaseVolumes, case_picture
from virtual_contrast.study.paths import image_file, map_file

TEMPLATE = Path(__file__).with_name("report.html.j2")
WORST_MISS = "The worst miss"


def write_report(
    study: str,
    scale: str,
    phantoms: bool,
    method: str,
    cases: Path,
    by_case: Path,
    summary: Path,
    losses: Path,
    thresholds: Path,
    store: Store,
    report: Path,
) -> None:
    """Summarise every method, and show cases of `method` from the files that users get."""
    estimates: dict[str, dict[str, Row]] = {}
    for row in read_sheet(summary, ["method", "metric"]):
        estimates.setdefault(row["method"], {})[row["metric"]] = row
    rows = [row for row in read_sheet(by_case, ["method", "case"]) if row["method"] == method]
    pictures = []
    for reason, row in choose_cases(rows).items():
        files = (file_of(study, method, row["case"]) for file_of in (image_file, map_file))
        volumes = _volumes(store, row["case"], *files)
        picture = case_picture(volumes, show_miss=reason == WORST_MISS)
        pictures.append({"reason": reason, "row": row, "png": picture})

    template = Template(TEMPLATE.read_text("utf-8"), autoescape=True, undefined=StrictUndefined)
    page = template.render(
        study=study,
        scale=scale,
        phantoms=phantoms,
        method=method,
        version=__version__,
        splits=Counter(row["split"] for row in read_sheet(cases, ["split"])),
        estimates=estimates,
        losses=read_sheet(losses, ["method", "variant"]),
        thresholds=Thresholds.read(thresholds),
        pictures=pictures,
        colours=COLOURS,
    )
    write_text(report, page)


def choose_cases(rows: list[Row]) -> dict[str, Row]:
    """Cases by a fixed rule, under the reason for each, so that none is picked for its looks."""
    positive = [row for row in rows if row["miss"]]
    if not positive:
        return {"The first case": rows[0]}
    by_size = sorted(positive, key=lambda row: int(row["et_vox"]))
    chosen = {WORST_MISS: max(positive, key=lambda row: float(row["miss"]))}
    for name, share in (("A small", 0.25), ("The median", 0.5), ("A large", 0.75)):
        row = by_size[int(share * len(by_size))]
        if row not in chosen.values():
            chosen[f"{name} enhancing tumour"] = row
    return dict(reversed(chosen.items()))


def _volumes(store: Store, case: str, image: Path, guard_map: Path) -> CaseVolumes:
    labels = store.load(case, "labels")
    t1, _, flair = store.load(case, "inputs").on(labels.grid).voxels
    synthetic, levels = (read_image(path).on(labels.grid).voxels for path in (image, guard_map))
    real = store.load(case, "t1c").voxels
    return CaseVolumes(
        images={"T1": t1, "FLAIR": flair, "Synthetic T1c": synthetic, "Real T1c": real},
        synthetic=synthetic,
        levels=levels.astype(int),
        enhancing=labels.voxels == ENHANCING,
        spacing=labels.grid.spacing,
    )
