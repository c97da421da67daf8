import re

import pytest
from filelock import FileLock
from support import write_case

from virtual_contrast.data.phantoms.brain import make_phantom
from virtual_contrast.data.sheets import read_sheet
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.configuration import WORKFLOW

SNAKEMAKE = (WORKFLOW / ".venv/bin/snakemake", "--snakefile", WORKFLOW / "Snakefile")


def missing_sequence(project):
    (project.data / "turned" / "turned-t2f.nii.gz").unlink()
    return "case turned: missing flair"


def unreadable_file(project):
    path = project.data / "NA" / "NA-t1c.nii.gz"
    path.write_bytes(path.read_bytes()[:2000])
    return "case NA: my scans/NA/NA-t1c.nii.gz cannot be read"


def unknown_setting(project):
    project.configure(guard={"alhpa": 0.1})
    return "unknown setting `guard.alhpa`; the nearest known one is `alpha`"


def patient_in_two_splits(project):
    split = project.folder / "split.csv"
    split.write_text(split.read_text().replace("00001-001,train", "00001-001,test"))
    return "patient BraTS-GLI-00001 is in two splits"


def one_scan_under_two_names(project):
    write_case(project.data, "NA", make_phantom(seed_from("007")), axes="RAS")
    return "cases 007 (train) and NA (test) have identical T1 images"


@pytest.mark.parametrize(
    "spoil",
    [
        missing_sequence,
        unreadable_file,
        unknown_setting,
        patient_in_two_splits,
        one_scan_under_two_names,
    ],
)
def test_bad_input_stops_the_run_before_any_job(unstarted, spoil):
    message = spoil(unstarted)
    table = unstarted.run("check", "study.yaml", fails=True)
    for output in (re.sub(" {2,}", ": ", table), unstarted.snakemake(fails=True)):
        assert message in output
        assert "Traceback" not in output
    assert not unstarted.results.exists()


def test_a_study_runs_once_at_a_time(unstarted):
    with FileLock(unstarted.folder / ".snakemake/virtual-contrast/micro.lock"):
        assert "study micro is already running" in unstarted.study(fails=True)


@pytest.mark.slow
def test_the_demo(empty):
    output = empty.run("demo", "--cores=2")
    assert "Report: " in output
    assert "Nothing to be done" in empty.call(*SNAKEMAKE, "--use-conda", "--cores=2")
    split = "splits/brain-demo.csv"
    assert (empty.folder / split).read_text() == (WORKFLOW / split).read_text()
    rows = read_sheet(empty.folder / "results/brain-demo/tables/summary.csv", ["metric"])
    mean = {(r["method"], r["metric"]): float(r["mean"]) for r in rows if r["cohort"] == "test"}
    assert mean["guide", "psnr"] > mean["null-image", "psnr"] + 8
    assert mean["acquired", "dice"] > 0.8 > 0.3 > mean["null-image", "dice"]
    assert 0 < mean["guide", "miss"] <= 0.1
    assert mean["guide", "supported_ml"] > 0
    assert mean["guide", "review_burden_ml_adaptive"] <= mean["guide", "review_burden_ml_g"] < 200

    empty.results = empty.folder / "results/brain-demo"
    assert "Shift alarm, cohort faint: recalibrate" in output
    (faint,) = empty.table("tables/external.csv", method="guide")
    assert faint["above_alpha"] == "True"
    assert float(faint["local_loss"]) <= 0.1
    unshifted, *faded = empty.table("tables/alarm_power.csv")
    assert int(unshifted["alarms"]) <= 17
    assert min(int(row["alarms"]) for row in faded if float(row["loss"]) >= 0.2) >= 180
    assert len(list(empty.results.glob("figures/*.pdf"))) == 5

    rows = read_sheet(empty.folder / "results/breast-demo/tables/summary.csv", ["metric"])
    mean = {(row["method"], row["metric"]): float(row["mean"]) for row in rows}
    assert mean["hybrid", "mse"] < mean["null-image", "mse"] / 2
    assert mean["hybrid", "tumour_ssim"] > max(
        mean[m, "tumour_ssim"] for m in ("unet", "pix2pixhd")
    )
    assert mean["acquired", "dice"] > 0.8
    assert mean["hybrid", "miss"] <= 0.1
