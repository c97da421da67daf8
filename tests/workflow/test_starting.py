import re

import pytest
from support import touch_cohort, write_case

from virtual_contrast.data.phantoms import make_phantom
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
    options = ["--use-conda", "--cores=2", "--configfile=study.yaml"]
    for output in (
        unstarted.run("check", "study.yaml", fails=True),
        unstarted.call(*SNAKEMAKE, *options, fails=True),
    ):
        assert message in output
        assert "Traceback" not in output
    assert not unstarted.results.exists()


def test_the_brats_study_dry_runs_and_writes_nothing(empty):
    names = [f"BraTS-GLI-{index // 2:05}-00{index % 2}" for index in range(1251)]
    touch_cohort(empty.folder / "data" / "BraTS2023-GLI", names)
    output = empty.run("study", WORKFLOW / "config" / "brats.yaml", "--dry-run")
    assert "results/glioma/models/prior/fold_4/checkpoint_final.pth" in output
    assert "results/glioma/report.html" in output
    assert "brain-demo" not in output
    assert {path.name for path in empty.folder.iterdir()} == {"data", ".snakemake"}


@pytest.mark.slow
def test_the_demo(empty):
    assert "Report: " in empty.run("demo", "--cores=2")
    assert "Nothing to be done" in empty.call(*SNAKEMAKE, "--use-conda", "--cores=2")
    split = "splits/brain-demo.csv"
    assert (empty.folder / split).read_text() == (WORKFLOW / split).read_text()
    rows = read_sheet(empty.folder / "results/brain-demo/tables/summary.csv", ["metric"])
    mean = {(row["method"], row["metric"]): float(row["mean"]) for row in rows}
    assert mean["guide", "psnr"] > mean["null-image", "psnr"] + 8
    assert mean["acquired", "dice"] > 0.8 > 0.3 > mean["null-image", "dice"]
    assert 0 < mean["guide", "miss"] <= 0.1
    assert mean["guide", "supported_ml"] > 0
    assert mean["guide", "review_burden_ml"] < 200


@pytest.mark.parametrize(("options", "limit"), [([], 1), (["--resources", "gpu=3"], 3)])
def test_jobs_take_turns_on_a_gpu(empty, monkeypatch, options, limit):
    driver = empty.folder / "nvidia-smi"
    driver.write_text("#!/bin/sh\necho GPU 0\n")
    driver.chmod(0o755)
    monkeypatch.setenv("PATH", str(empty.folder), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    output = empty.call(*SNAKEMAKE, "results/brain-demo/cases.csv", "--cores=2", *options)
    assert re.search(rf"Provided resources: gpu=\D*{limit}\b", output)
