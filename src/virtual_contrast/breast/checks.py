"""Whether a breast case is sound."""

from collections.abc import Mapping

from virtual_contrast.breast.scans import Tumour, content_hash, phases_of, read_pre, read_synthetic
from virtual_contrast.data.cases import Case
from virtual_contrast.data.layouts.breast import post_files
from virtual_contrast.errors import InputError
from virtual_contrast.study.settings import Slices, Target, masks_are_optional


def check_case(case: Case, slices: Slices, target: Target, synthetic: Mapping[str, object]) -> str:
    """Read all its files, and return the hash of its pre-contrast image."""
    pre = read_pre(case, slices)
    image_hash, own_grid = pre.image_hash, pre.own_grid
    del pre
    if post_files(case):
        grid = Tumour.read(case, required=not masks_are_optional(target, slices)).grid
        for phase in phases_of(case)[1:]:
            if content_hash(phase.read(grid)) == image_hash:
                raise InputError(f"{phase.path} is a copy of its pre-contrast image")
    for key in sorted(synthetic.keys() & case.files.keys()):
        read_synthetic(case.files[key], own_grid)
    return image_hash
