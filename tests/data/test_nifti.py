import nibabel
import numpy as np
import pytest
from support import write_nifti

from virtual_contrast.data.image_files import read_image
from virtual_contrast.data.labels import read_labels
from virtual_contrast.errors import InputError

NOISE = np.random.default_rng(0).random((20, 20, 20), dtype=np.float32)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("kept_bytes", [0, 100, 5000])
def test_a_truncated_file_is_named(tmp_path, name, kept_bytes):
    path = write_nifti(tmp_path / name, NOISE)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read_image(path)


def test_a_trailing_axis_is_dropped_but_a_series_refused(tmp_path):
    assert read_image(write_nifti(tmp_path / "a.nii", NOISE[..., None])).voxels.shape == NOISE.shape
    with pytest.raises(InputError, match="one 3D volume"):
        read_image(write_nifti(tmp_path / "b.nii", np.stack([NOISE, NOISE], axis=-1)))


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((30000,) * 3)
    header.set_sform(np.eye(4))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "a.nii")


def test_an_image_without_an_orientation_is_refused(tmp_path):
    nibabel.save(nibabel.Nifti1Image(NOISE, None), tmp_path / "a.nii")
    with pytest.raises(InputError, match="which way it faces"):
        read_image(tmp_path / "a.nii")


def test_metres_become_millimetres(tmp_path):
    image = nibabel.Nifti1Image(NOISE, np.diag([0.002, 0.002, 0.002, 1]))
    image.header.set_xyzt_units("meter")
    nibabel.save(image, tmp_path / "a.nii")
    assert read_image(tmp_path / "a.nii").grid.spacing == (2, 2, 2)


def labels_from(path, values, setting=None):
    write_nifti(path, np.reshape(values, (-1, 1, 1)).astype(np.float32))
    return read_labels(path, setting).voxels.ravel().tolist()


@pytest.mark.parametrize(
    ("name", "values", "setting", "read"),
    [
        ("Brats18_2013_2_1_seg.nii", [1, 2, 4], None, [1, 2, 3]),
        ("BraTS20_Training_001_seg.nii", [4], None, [3]),
        ("BraTS2021_00000_seg.nii", [4], None, [3]),
        ("BraTS-GLI-00005-100-seg.nii", [2, 4], None, [2, 0]),
        ("mine.nii", [1, 2, 3], None, [1, 2, 3]),
        ("mine.nii", [3, 4], None, [3, 0]),
        ("mine.nii", [2, 4], 4, [2, 3]),
        ("mine.nii", [2, 4], 3, [2, 0]),
    ],
)
def test_four_is_enhancing_tumour_or_a_cavity(tmp_path, name, values, setting, read):
    assert labels_from(tmp_path / name, values, setting) == read


@pytest.mark.parametrize(
    ("values", "setting", "message"),
    [
        ([2, 4], None, "Set the enhancing label"),
        ([3, 4], 4, "has the label 3"),
        ([7], None, r"unknown labels \(7\)"),
        ([0.5], None, r"unknown labels \(0.5\)"),
        ([np.nan], None, "unknown labels"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, values, setting, message):
    with pytest.raises(InputError, match=message):
        labels_from(tmp_path / "mine.nii", values, setting)


def test_any_flipped_bit_in_a_compressed_file_is_noticed(tmp_path):
    path = write_nifti(tmp_path / "a.nii.gz", NOISE)
    sound = path.read_bytes()
    for position in range(50, len(sound), 997):
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 4]) + sound[position + 1 :])
        with pytest.raises(InputError, match="cannot be read"):
            read_image(path)


def test_a_colour_image_is_refused(tmp_path):
    colours = np.zeros((4, 4, 4), [("R", "u1"), ("G", "u1"), ("B", "u1")])
    with pytest.raises(InputError, match="holds colours"):
        read_image(write_nifti(tmp_path / "a.nii", colours))
