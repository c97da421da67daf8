"""The cases of a sheet of maps from anywhere, and what Guard knows of each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from virtual_contrast.data.case_sheets import read_case_sheet
from virtual_contrast.data.cases import Case
from virtual_contrast.data.image_files import read_grid, read_image
from virtual_contrast.data.images import Array, Image
from virtual_contrast.data.labels import ENHANCING, read_labels
from virtual_contrast.errors import InputError
from virtual_contrast.guard.alarm import Profile, profile_of
from virtual_contrast.guard.maps import Evidence
from virtual_contrast.guard.scores import DERIVED_SCORES, support_of
from virtual_contrast.study.settings import Score

PRIOR = ["prior_wt", "prior_tc", "prior_et"]


def read_cases(sheet: Path, prior: bool, image: bool, labelled: bool) -> list[Case]:
    columns = ["score", *["reader"] * image, "mask", *["seg"] * labelled, *PRIOR * prior]
    return read_case_sheet(sheet, columns)


@dataclass(frozen=True)
class CaseMaps:
    """A case's files on the grid of its score, each read once."""

    case: Case
    given_score: Image
    flat: bool
    evidence: Evidence
    profile: Profile

    @classmethod
    def read(cls, case: Case, score: Score) -> "CaseMaps":
        files = case.files
        given = read_image(files["score"])
        mask = _beside(given, read_image(files["mask"]), files["mask"]) > 0
        if not mask.any():
            raise InputError(f"its mask, {files['mask']}, is empty")
        maps = {"score": given.voxels}
        for name in ("reader", *PRIOR):
            if name in files:
                maps[name] = _beside(given, read_image(files[name]), files[name])
        for name, voxels in maps.items():
            # Scaled integers can overshoot 1 by rounding.
            if not (np.abs(voxels[mask] - 0.5) <= 0.5001).all():
                raise InputError(f"{files[name]} must hold probabilities, from 0 to 1")
            maps[name] = np.where(mask, voxels.clip(0, 1), 0)
        spacing, scores = given.grid.spacing, maps["score"]
        if PRIOR[0] in maps:
            prior = np.stack([maps[name] for name in PRIOR])
            scores = DERIVED_SCORES[score](scores, prior, mask, spacing)
        support = support_of(score, maps["score"], scores)
        evidence = Evidence.of(scores, maps.get("reader"), mask, spacing, support)
        profile = profile_of(maps["score"], mask, spacing)
        return cls(case, given, read_grid(files["score"]).flat, evidence, profile)

    def read_enhancing(self, enhancing_label: int | None) -> Array:
        path = self.case.files["seg"]
        labels = _beside(self.given_score, read_labels(path, enhancing_label), path)
        return np.asarray(labels == ENHANCING)


def _beside(score: Image, image: Image, path: Path) -> Array:
    """The image's voxels in the score's order. Guard never interpolates."""
    own, other = score.upright(), image.upright()
    if not own.grid.matches(other.grid):
        raise InputError(f"{path} is not on the grid of its score; resample it")
    return image.on(score.grid).voxels
