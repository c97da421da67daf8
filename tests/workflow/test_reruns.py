import shutil

from support import voxels_of, write_case

from virtual_contrast.data.phantoms import make_phantom
from virtual_contrast.data.sheets import read_sheet


def stages(jobs):
    return {job.partition("-")[0] for job in jobs}


def test_no_synthesiser_or_score_reads_a_held_out_t1c_or_label(finished, copy):
    for row in read_sheet(copy.results / "cases.csv", ["case"]):
        if row["split"] == "test" and row["case"] != "turned":
            phantom = make_phantom(row.line)
            write_case(copy.data, row["case"], {name: phantom[name] for name in ("t1c", "seg")})
    after_targets = {"copy", "export", "reader", "metrics", "curves", "calibrate", "maps"}
    planned = copy.planned()
    assert stages(planned) == {"targets", *after_targets, "tables", "report"}
    assert not planned & {"export-guide-test-0", "reader-guide-test-0"}

    # Nor behind the workflow's back: made again without any targets, the results are the same.
    work = copy.results / "work"
    for stage in ("inputs", "targets", "prior", "prior-fast", "score", "members/*", "images/*"):
        for folder in work.glob(f"{stage}/test-0"):
            shutil.rmtree(folder)
    wanted = ["images/guide", "images/guide-fast", "score"]
    copy.study(*(f"results/micro/work/{stage}/test-0" for stage in wanted))
    assert not (work / "targets" / "test-0").exists()
    files = [file for stage in wanted for file in work.glob(f"{stage}/test-0/*/*.npy")]
    assert len(files) == 15
    for file in files:
        assert file.read_bytes() == (finished.folder / file.relative_to(copy.folder)).read_bytes()


def test_moving_the_data_reruns_nothing(copy):
    copy.data.rename(copy.folder / "moved")
    copy.configure(data="moved")
    assert copy.planned() == set()


def test_alpha_reruns_no_network(copy):
    copy.configure(guard={"alpha": 0.3, "beta": 0.6})
    assert stages(copy.planned()) == {"calibrate", "maps", "tables", "report"}


def test_a_members_setting_reruns_that_member_alone(copy):
    settings = copy.settings["yoda"] | {"guidance": {"prior_dropout": 0.5}}
    copy.configure(yoda=settings)
    assert {job for job in copy.planned() if job.startswith("train")} == {"train-yoda"}


def test_new_content_in_a_training_case_retrains(copy):
    write_case(copy.data, "007", make_phantom(99))
    assert {"train-prior-0", "train-reader-all", "train-yoda-base"} <= copy.planned()


def test_a_new_test_case_trains_nothing(copy):
    write_case(copy.data, "new")
    with (copy.folder / "split.csv").open("a") as split:
        split.write("new,test\n")
    planned = stages(copy.planned())
    assert {"yoda", "calibrate"} <= planned
    assert not planned & {"prepare", "train", "select"}


def test_a_deleted_map_comes_back(finished, copy):
    name = "guard/guide/maps/turned.nii.gz"
    (copy.results / name).unlink()
    copy.study()
    assert (voxels_of(copy.results / name) == voxels_of(finished.results / name)).all()
