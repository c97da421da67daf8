import shutil

import pytest
from support import write_case

from virtual_contrast.data.phantoms.brain import make_phantom
from virtual_contrast.data.sheets import read_sheet

EDIT = "shell('sed -i s/axis=0/axis=-4/ checkout/src/virtual_contrast/brain/fusion.py')"


def stages(jobs):
    return {job.partition("-")[0] for job in jobs}


def trainings(jobs):
    return {job.removeprefix("train-") for job in jobs if job.startswith("train-")}


def of_method(method):
    """The jobs from a method's image to the report."""
    by_batch = {f"{stage}-{method}-test-0" for stage in ("fuse", "export", "reader", "measure")}
    return {*by_batch, f"calibrate-{method}", f"maps-{method}-test", "tables", "report"}


def test_no_synthesiser_or_score_reads_a_held_out_t1c_or_label(finished, copy):
    for row in read_sheet(copy.results / "cases.csv", ["case"]):
        if row["split"] == "test" and row["case"] != "turned":
            phantom = make_phantom(row.line)
            write_case(copy.data, row["case"], {name: phantom[name] for name in ("t1c", "seg")})
    after_targets = {"copy", "export", "reader", "measure", "calibrate", "maps"}
    planned = copy.planned()
    assert stages(planned) == {"targets", *after_targets, "tables", "report"}
    assert not planned.keys() & {"export-guide-test-0", "reader-guide-test-0"}

    # Nor behind the workflow's back: made again without any targets, the results are the same.
    work = copy.results / "work"
    for stage in ("inputs", "targets", "prior*", "score*", "members/*", "images/*"):
        for folder in work.glob(f"{stage}/test-0"):
            shutil.rmtree(folder)
    wanted = ["images/guide", "images/guide-fast", "score", "scores"]
    copy.study(*(f"results/micro/work/{stage}/test-0" for stage in wanted))
    assert not (work / "targets" / "test-0").exists()
    files = [file for stage in wanted for file in work.glob(f"{stage}/test-0/*/*.npy")]
    assert len(files) == 25
    for file in files:
        assert file.read_bytes() == (finished.folder / file.relative_to(copy.folder)).read_bytes()


def test_prose_and_a_fresh_checkout_rerun_nothing(copy):
    copy.edit_code("learning/loop.py", "The one training loop.", "The loop.")
    copy.edit_code("data/images.py", "import itertools", "import itertools  # for corners")
    copy.edit_code("brain/train_yoda.py", "with job", "# Trains.\nwith job")
    copy.edit_code("brain/yoda.smk", "rule select_yoda", "# Selects.\nrule select_yoda")
    copy.edit_code("envs/yoda.yaml", "name:", "# For MONAI.\nname:")
    copy.edit_code("docs/guide.md", "# Guide", "# The guide")
    assert not copy.planned("--conda-prefix=elsewhere")


def test_touching_and_moving_the_data_reruns_nothing(copy):
    copy.data.rename(copy.folder / "moved")
    for path in [*copy.folder.glob("moved/*/*"), copy.folder / "split.csv"]:
        path.touch()
    copy.configure(data="moved")
    assert not copy.planned()


@pytest.mark.parametrize("change", [{"alpha": 0.3}, {"score": "avg"}])
def test_guards_settings_rerun_no_network(copy, change):
    copy.configure(guard=copy.settings["guard"] | change)
    planned = copy.planned()
    assert stages(planned) == {"calibrate", "maps", "tables", "report"}
    assert str(change)[1:-1] in planned["calibrate-guide"]


def test_the_fusions_weight_reruns_fusion_and_what_follows(copy):
    copy.configure(fusion={"yoda_weight": 0.6})
    assert copy.planned().keys() == of_method("guide") | {"card"}


def test_the_fusions_code_reruns_fusion_and_what_follows(copy):
    copy.edit_code("brain/fusion.py", "np.clip(mean, 0, 1)", "np.clip(mean, 0, 0.9)")
    planned = copy.planned()
    assert planned.keys() == of_method("guide") | of_method("guide-fast")
    assert "brain/fusion.py" in planned["fuse-guide-test-0"]


def test_a_members_setting_reruns_that_member_alone(copy):
    copy.configure(yoda=copy.settings["yoda"] | {"guidance": {"prior_dropout": 0.5}})
    own = {"train-yoda", "select-yoda", "yoda-test-0", "yoda-fast-test-0"}
    assert copy.planned().keys() == own | of_method("guide") | of_method("guide-fast")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("translation/network.py", "align_corners=True", "align_corners=False"),
        ("envs/translation.yaml", "==0.4.4", "==0.4.5"),
    ],
)
def test_a_members_code_reruns_that_member_alone(copy, file, old, new):
    copy.edit_code(file, old, new)
    planned = copy.planned()
    assert trainings(planned) == {"translation-base", "translation-1", "translation-2"}
    assert {job for job in planned if "translation" not in job} == of_method("guide")
    assert any(file in reason for reason in planned.values())


def test_one_more_method_runs_only_its_own_jobs(copy):
    copy.configure(methods=["guide"])
    copy.study()
    for path in sorted(copy.results.glob("**/*-fast*"), reverse=True):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    copy.configure()
    own = {"prior-fast-test-0", "yoda-fast-test-0"}
    assert copy.planned().keys() == own | of_method("guide-fast") | {"card"}


def test_new_content_in_a_training_case_reruns_all_that_learned_from_it(finished, copy):
    write_case(copy.data, "007", {"t1c": make_phantom(99)["t1c"]})
    planned = copy.planned()
    assert trainings(planned) == trainings(log.stem for log in finished.results.glob("logs/*"))
    assert "scans@" in planned["targets-train-0"]


@pytest.mark.parametrize("case", ["new", "NA"])
def test_a_new_or_changed_test_case_trains_nothing(copy, case):
    write_case(copy.data, case, make_phantom(99))
    if case == "new":
        with (copy.folder / "split.csv").open("a") as split:
            split.write("new,test\n")
    planned = copy.planned()
    assert {"yoda", "calibrate"} <= stages(planned)
    assert not stages(planned) & {"prepare", "train", "select"}
    assert not [job for job in planned if job.endswith(("-train-0", "-val-0"))]


def test_one_more_cohort_trains_nothing_and_leaves_the_test_cases_alone(copy):
    write_case(copy.folder / "other", "x")
    copy.configure(external={"other": "other"})
    assert {job for job in copy.planned() if "-other" not in job} == {"cases", "tables", "report"}


def test_deleted_results_come_back_without_a_network(finished, copy):
    names = [
        "guard/guide/maps/turned.nii.gz",
        "images/guide-fast/NA.nii.gz",
        "models/spacing.json",
        "models/prior/plans.json",
        "models/thresholds/no-image.json",
        "tables/summary.csv",
        "figures/burden.pdf",
    ]
    for name in names:
        (copy.results / name).unlink()
    assert stages(copy.planned()) == {"maps", "export", "describe", "calibrate", "tables", "report"}
    assert "guard/guide/maps/turned.nii.gz is missing" in copy.study()
    for name in names:
        assert (copy.results / name).read_bytes() == (finished.results / name).read_bytes()


def test_forcing_a_stage_reruns_it_and_what_follows(copy):
    planned = copy.planned("--forcerun", "fuse")
    assert planned.keys() == of_method("guide") | of_method("guide-fast")


def test_touching_the_models_keeps_them_across_a_change(copy):
    copy.edit_code("learning/loop.py", "LOSS_REPORTS = 100", "LOSS_REPORTS = 50")
    assert trainings(copy.planned())
    copy.snakemake("models", "--touch")
    assert not stages(copy.planned()) & {"prepare", "train", "select"}
    copy.configure(reader={"training": {"epochs": 7}})
    assert trainings(copy.planned()) == {"reader-all"}


def test_results_without_their_records_are_neither_trusted_nor_overwritten(finished, copy):
    shutil.rmtree(copy.folder / ".snakemake")
    assert ".snakemake has no record of" in copy.study(fails=True)
    assert copy.tables() == finished.tables()
    copy.study("--touch")
    copy.configure(fusion={"yoda_weight": 0.6})
    assert copy.planned().keys() == of_method("guide") | {"card"}


def test_a_change_to_the_reports_libraries_reruns_no_network(copy):
    copy.edit_code("envs/report.yaml", "jinja2>=3.1", "jinja2>=3.1.2")
    assert copy.planned().keys() == {"tables", "report"}


def test_a_rerun_that_failed_is_not_forgotten(copy):
    copy.edit_code("brain/fusion.py", "axis=0", "axis=0, misspelt=True")
    copy.snakemake("--keep-going", fails=True)
    assert copy.planned().keys() == of_method("guide") | of_method("guide-fast")


def test_a_job_whose_code_changed_during_the_run_stops(copy):
    copy.edit_code("Snakefile", "    RERUNS.note_jobs()", f"    RERUNS.note_jobs()\n    {EDIT}")
    output = copy.snakemake("--forcerun", "fuse", fails=True)
    assert "code has changed since the run began" in output


def test_a_job_that_ended_after_its_run_was_killed_is_not_trusted(copy):
    # Its record is from the run before, which may have had other settings.
    folder = copy.results / "work/unfinished/fuse-guide-test-0"
    folder.mkdir(parents=True)
    (folder / "started").touch()
    assert copy.planned().keys() == of_method("guide")
