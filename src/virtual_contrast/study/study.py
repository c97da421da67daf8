"""A study's cases, splits, folds and batches: all that is known without opening an image."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.data.layouts import find_cases
from virtual_contrast.data.phantoms import phantom_cases
from virtual_contrast.data.splits import (
    SPLITS,
    Split,
    check_patients_stay_together,
    join_patients,
    read_folds,
    read_split,
    seeded_folds,
    seeded_split,
    write_split,
)
from virtual_contrast.errors import InputError
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.methods import MEMBER_WEIGHTS, NO_IMAGE, REFERENCE_IMAGES
from virtual_contrast.study.paths import image_file, map_file
from virtual_contrast.study.settings import StudySettings

PHANTOMS = Path("phantoms")


@dataclass(frozen=True)
class Study:
    name: str
    settings: StudySettings
    cases: list[Case]
    splits: dict[str, Split]
    folds: dict[str, int]
    # Keyed `<split>-<bucket>`. A bucket depends on the patient alone, so a new case changes one.
    batches: dict[str, list[Case]]
    left_out: list[str]
    split_is_unsaved: bool

    @property
    def uses_phantoms(self) -> bool:
        return self.settings.data == PHANTOMS

    @property
    def image_methods(self) -> list[str]:
        return [*dict.fromkeys(self.settings.methods), *REFERENCE_IMAGES]

    @property
    def methods(self) -> list[str]:
        return [*self.image_methods, NO_IMAGE]

    def members_of(self, method: str) -> dict[str, float]:
        return MEMBER_WEIGHTS[method](self.settings) if method in MEMBER_WEIGHTS else {}

    def cases_of(self, *splits: Split) -> list[Case]:
        return [case for case in self.cases if self.splits[case.name] in splits]

    def batches_of(self, *splits: Split) -> list[str]:
        return [batch for batch in self.batches if batch.partition("-")[0] in splits]

    def folds_in(self, batch: str) -> dict[str, int]:
        """The folds of a batch's cases, if they are training cases."""
        return {c.name: self.folds[c.name] for c in self.batches[batch] if c.name in self.folds}

    def save_split(self) -> None:
        if self.split_is_unsaved:
            write_split(_own_split_file(self.name), self.cases, self.splits)

    def remove_former_cases(self) -> None:
        """No job remakes the image or map of a case that has left the test split."""
        current = {f"{case.name}.nii.gz" for case in self.cases_of("test")}
        for file_of in (image_file, map_file):
            for path in Path().glob(str(file_of(self.name, "*", "*"))):
                if path.name not in current:
                    path.unlink()

    def case_rows(self) -> list[dict[str, object]]:
        return [
            {
                "case": case.name,
                "patient": case.patient,
                "cohort": "test" if self.splits[case.name] == "test" else "",
                "split": self.splits[case.name],
                "fold": self.folds.get(case.name, ""),
            }
            for case in self.cases
        ]


def plan_study(name: str, settings: StudySettings) -> Study:
    """Find the cases and split them. Nothing is written."""
    if settings.data == PHANTOMS:
        found = phantom_cases(Path("results", name, "phantoms"), settings.phantoms)
    else:
        found = find_cases(settings.data.expanduser())
    found.sort(key=lambda case: case.name)
    cases, splits, unsaved = _split(name, found, settings)
    check_patients_stay_together(cases, splits, "split")
    for split in SPLITS:
        if split not in splits.values():
            raise InputError(f"no case is in `{split}`; a study needs train, val and test cases")

    training = [case for case in cases if splits[case.name] == "train"]
    if settings.folds:
        folds = read_folds(settings.folds.expanduser(), training, settings.prior.folds)
    else:
        folds = seeded_folds(training, settings.prior.folds, settings.seed)
    batches = defaultdict(list)
    for case in cases:
        batches[f"{splits[case.name]}-{seed_from(case.patient) % settings.batches}"].append(case)
    left_out = [case.name for case in found if case.name not in splits]
    folds = dict(sorted(folds.items()))
    return Study(
        name, settings, cases, splits, folds, dict(sorted(batches.items())), left_out, unsaved
    )


def _own_split_file(name: str) -> Path:
    return Path("splits", f"{name}.csv")


def _split(
    name: str, found: list[Case], settings: StudySettings
) -> tuple[list[Case], dict[str, Split], bool]:
    """The study's cases, their splits, and whether any of those is new."""
    if settings.split:
        cases, splits = read_split(settings.split.expanduser(), found)
        return [case for case in cases if case.name in splits], splits, False
    if not _own_split_file(name).exists():
        cases, shares = join_patients(found, found), settings.split_shares
        return cases, seeded_split(cases, shares.val, shares.test, settings.seed), True
    cases, kept = read_split(_own_split_file(name), found)
    of_patient = {case.patient: kept[case.name] for case in cases if case.name in kept}
    splits = {c.name: kept.get(c.name) or of_patient.get(c.patient, "test") for c in cases}
    return cases, splits, splits != kept
