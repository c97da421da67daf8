"""What several tests build."""

import nibabel
import numpy as np

from virtual_contrast.brain.preprocessing import (
    choose_spacing,
    preprocess_inputs,
    preprocess_targets,
)
from virtual_contrast.data.labels import region_masks
from virtual_contrast.data.layouts import SUFFIXES_SINCE_2023, find_cases
from virtual_contrast.data.phantoms import AFFINE, make_phantom
from virtual_contrast.data.store import Store, save
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.configuration import parse_study


def write_nifti(path, voxels, affine=None, axes=None):
    """Written by nibabel alone. `axes`, such as "ASR", stores the same anatomy in that order."""
    image = nibabel.Nifti1Image(np.asarray(voxels), np.eye(4) if affine is None else affine)
    if axes:
        turns = nibabel.orientations
        now, wanted = turns.io_orientation(image.affine), turns.axcodes2ornt(axes)
        image = image.as_reoriented(turns.ornt_transform(now, wanted))
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(image, path)
    return path


def voxels_of(path):
    """In RAS order, as nibabel sees it."""
    return np.asarray(nibabel.as_closest_canonical(nibabel.load(path)).dataobj)


def write_case(data, name, images=None, affine=AFFINE, axes=None):
    for image, voxels in (images or make_phantom(seed_from(name))).items():
        write_nifti(
            data / name / f"{name}{SUFFIXES_SINCE_2023[image]}.nii.gz", voxels, affine, axes
        )


def write_cohort(data, names):
    for name in names:
        write_case(data, name)
    return find_cases(data)


def touch_cohort(data, names, suffixes=SUFFIXES_SINCE_2023):
    """Empty files in a BraTS layout, which are enough to plan a study."""
    for name in names:
        (data / name).mkdir(parents=True)
        for suffix in suffixes.values():
            (data / name / f"{name}{suffix}.nii.gz").touch()


def preprocess(cases, out):
    spacing = out.with_suffix(".json")
    choose_spacing(cases, spacing)
    preprocess_inputs(cases, spacing, out)
    preprocess_targets(cases, Store([out]), None, held_out=False, out=out)
    for case in cases:
        labels = Store([out]).load(case.name, "labels")
        save(out, case.name, "prior", labels.with_voxels(region_masks(labels.voxels)))
    return Store([out])


def scale(name, **changes):
    return parse_study({"organ": "brain", "data": "phantoms", "scale": name, **changes})
