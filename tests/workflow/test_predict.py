import json
import shutil

import highdicom
import numpy as np
import pytest
from formats import NAME, PATIENT_ID, in_world, reordered, write_dicom, write_mha, write_nrrd
from released import write_released
from support import assert_same_geometry, voxels_of, write_case, write_nifti

from virtual_contrast.data.phantoms.brain import AFFINE, make_phantom
from virtual_contrast.data.sequences import INPUTS

FORMS = {"lps": "lps.nii.gz", "ras": "ras.nrrd", "mha": "mha.mha", "dicom": "dicom.nii.gz"}


def assert_same_image(image, other):
    """But for rounding, which depends on the number of threads."""
    assert np.abs(image - other).mean() < 1e-3 * other.mean()


@pytest.fixture(scope="module")
def predicted(finished, tmp_path_factory):
    """One new patient in four forms, and a test patient, given to a copy of the models."""
    project = type(finished)(tmp_path_factory.mktemp("prediction"))
    shutil.copytree(finished.results / "models", project.folder / "copied")
    new, phantom = project.folder / "new scans", make_phantom(1234)
    for name in INPUTS:
        write_nifti(new / f"lps_{name}.nii.gz", phantom[name], AFFINE)
        write_nrrd(new / f"ras_{name}.nrrd", *reordered(phantom[name], AFFINE, "RAS"))
        write_mha(new / f"mha_{name}.mha", *reordered(phantom[name], AFFINE, "ASL"))
        voxels, affine = reordered(phantom[name], AFFINE, "PIR")
        write_dicom(new / "dicom" / name, [voxels], affine)
    for suffix in ("t1n", "t2w", "t2f"):
        shutil.copy(finished.data / f"NA/NA-{suffix}.nii.gz", new / f"renamed-{suffix}.nii.gz")
    project.output = project.run("predict", "--model=copied", "--cases=new scans", "--out=out")
    project.out = project.folder / "out"
    return project


def test_every_format_gives_the_same_image_and_map_in_the_world(predicted):
    like = predicted.folder / "new scans/lps_t1.nii.gz"
    for part in ("images", "guard"):
        clean, *others = (in_world(predicted.out / part / file, like) for file in FORMS.values())
        assert clean.any()
        assert all(np.array_equal(other, clean) for other in others)
    assert_same_geometry(predicted.out / "images/ras.nrrd", like.with_name("ras_t1.nrrd"))
    assert in_world(predicted.out / "dicom/dicom/synthetic", like) == pytest.approx(
        in_world(predicted.out / "images/lps.nii.gz", like), abs=1e-4
    )
    marked = highdicom.seg.segread(predicted.out / "dicom/dicom/guard.dcm").pixel_array.sum()
    assert marked == np.count_nonzero(clean)


def test_a_test_patient_gets_the_studys_image_and_a_caveat(finished, predicted):
    image = voxels_of(predicted.out / "images/renamed.nii.gz")
    assert_same_image(image, voxels_of(finished.results / "images/guide/NA.nii.gz"))
    rows = {row["case"]: row for row in predicted.table(predicted.out / "volumes.csv")}
    assert "helped to set the thresholds" in rows["renamed"]["caveat"]
    levels = voxels_of(predicted.out / "guard/lps.nii.gz")
    assert float(rows["lps"]["check_ml"]) == pytest.approx((levels == 1).sum() * 0.027)
    assert "4 patients against 4" in predicted.output


def test_patients_details_reach_no_report_log_or_model_folder(finished, predicted):
    files = [f for f in predicted.out.rglob("*") if f.is_file() and f.suffix != ".dcm"]
    for text in (predicted.output.encode(), *(file.read_bytes() for file in files)):
        assert NAME.encode() not in text
        assert PATIENT_ID.encode() not in text
    for file in finished.results.glob("models/**/*.*"):
        assert b"BraTS-GLI-0000" not in file.read_bytes()


@pytest.fixture(scope="module")
def with_released(finished, tmp_path_factory):
    project = type(finished)(tmp_path_factory.mktemp("released"))
    write_released(finished.results / "models", project.folder / "guide-guard")
    for name in ("NA", "turned"):
        shutil.copytree(finished.data / name, project.data / name)
    return project


def test_released_weights_predict_what_ours_do_and_say_how_to_get_a_map(finished, with_released):
    output = with_released.run("predict", "--model=guide-guard", "--cases=my scans", "--out=out")
    assert "no Guard map" in output
    assert "`weights: guide-guard`" in output
    assert not (with_released.folder / "out/guard").exists()
    for name in ("NA", "turned"):
        image = voxels_of(with_released.folder / f"out/images/{name}.nii.gz")
        assert_same_image(image, voxels_of(finished.results / f"images/guide/{name}.nii.gz"))


def configure(project, **settings):
    study = {"organ": "brain", "data": "my scans", "scale": "tiny", "methods": ["guide-fast"]}
    (project.folder / "study.yaml").write_text(json.dumps({"studies": {"micro": study | settings}}))


def test_a_study_of_released_weights_trains_nothing_and_calibrates(finished, with_released):
    configure(with_released, weights="guide-guard")
    assert "`trained_on` is missing" in with_released.study(fails=True)
    configure(
        with_released, weights="guide-guard", trained_on="none-of-these", guard={"alpha": 0.6}
    )
    with_released.study()
    assert not list(with_released.results.glob("logs/train-*"))
    for name in ("NA", "turned"):
        ours, theirs = (
            project.table("tables/cases.csv", method="guide-fast", case=name)[0]
            for project in (finished, with_released)
        )
        assert all(ours[metric] == theirs[metric] for metric in ("psnr", "dice", "spurious_ml"))
    assert "none of this study" in (with_released.results / "report.html").read_text()
    assert (
        json.loads((with_released.results / "models/thresholds/guide-fast.json").read_text())[
            "n_cal"
        ]
        == 2
    )


def test_a_study_of_our_own_weights_refuses_their_training_patients(finished, empty):
    write_case(empty.data, "BraTS-GLI-00001-007")
    configure(empty, weights=str(finished.results))
    assert "trained or selected on its patient" in empty.run("check", "study.yaml", fails=True)
    configure(empty, weights=str(finished.results), translation={"runs": 5})
    assert "`translation` must be as its `weights`" in empty.run("check", "study.yaml", fails=True)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["guide-no-prior", "painted", "yoda", "nnunet-l1"])
def test_every_method_predicts_its_studys_image(extended, tmp_path, method):
    options = "--cases=my scans/NA", f"--out={tmp_path}", f"--method={method}"
    extended.run("predict", "--model=results/micro", *options)
    in_study = voxels_of(extended.results / f"images/{method}/NA.nii.gz")
    assert_same_image(voxels_of(tmp_path / "images/NA.nii.gz"), in_study)
    assert (tmp_path / "guard/NA.nii.gz").exists()
