"""A study's cases, splits, folds and batches: all that is known without opening an image."""

from dataclasses import dataclass
from pathlib import Path

from virtual_contrast.data.cases import SPLITS, Case
from virtual_contrast.data.splits import write_split
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.methods import (
    NO_IMAGE,
    REFERENCE_IMAGES,
    chosen_methods,
    members_of,
)
from virtual_contrast.study.paths import split_file
from virtual_contrast.study.settings import External, StudySettings
from virtual_contrast.study.synthesisers import image_key

PHANTOMS = Path("phantoms")
# The name of the study that `predict` runs, and of its one group of cases.
NEW = "new"


@dataclass(frozen=True)
class Study:
    name: str
    settings: StudySettings
    cases: list[Case]
    # Each case's group: its split, or the name of its external cohort.
    groups: dict[str, str]
    folds: dict[str, int]
    # Keyed `<group>-<bucket>`. A bucket depends on the patient alone, so a new case changes one.
    batches: dict[str, list[Case]]
    left_out: list[str]
    split_is_unsaved: bool

    @property
    def cohorts(self) -> list[str]:
        """The groups that are held out."""
        return ["test", *self.settings.external] if "test" in self.groups.values() else [NEW]

    @property
    def trains(self) -> bool:
        return "train" in self.groups.values()

    @property
    def suffix(self) -> str:
        """Of its images and maps."""
        settings = self.settings
        return ".mha" if settings.organ == "breast" and settings.slices == "largest" else ".nii.gz"

    def source_of(self, group: str) -> StudySettings | External:
        return self.settings.external.get(group, self.settings)

    def is_generated(self, group: str) -> bool:
        return self.source_of(group).data == PHANTOMS

    def image_methods(self, cohort: str = "test") -> list[str]:
        own, external = chosen_methods(self.settings), self.settings.external.get(cohort)
        if external and external.methods is not None:
            own = [method for method in own if method in external.methods]
        return [*own, *REFERENCE_IMAGES]

    def methods(self, cohort: str = "test") -> list[str]:
        return self.image_methods(cohort) + [NO_IMAGE] * self.settings.masks

    def members_of(self, method: str) -> dict[str, float]:
        return members_of(self.settings, method)

    def seed_of(self, purpose: str) -> int:
        """A member without the prior has the seed of its twin."""
        return seed_from(self.settings.seed, purpose.replace("-no-prior", ""))

    def cases_of(self, *groups: str) -> list[Case]:
        return [case for case in self.cases if self.groups[case.name] in groups]

    def batches_of(self, *groups: str) -> list[str]:
        return [batch for batch in self.batches if group_of(batch) in groups]

    def folds_in(self, batch: str) -> dict[str, int]:
        """The folds of a batch's cases, if they are training cases."""
        return {c.name: self.folds[c.name] for c in self.batches[batch] if c.name in self.folds}

    def users_files(self, case: Case) -> dict[str, Path]:
        """A case's files, but for those that the workflow generates."""
        if not self.is_generated(self.groups[case.name]):
            return case.files
        keys = map(image_key, self.settings.synthesisers)
        return {key: case.files[key] for key in keys if key in case.files}

    def save_split(self) -> None:
        if self.split_is_unsaved:
            write_split(split_file(self.name), self.cases_of(*SPLITS), self.groups)

    def counts(self) -> dict[str, int]:
        return {group: len(self.cases_of(group)) for group in (*SPLITS, *self.settings.external)}

    def case_rows(self) -> list[dict[str, object]]:
        return [
            {
                "case": case.name,
                "patient": case.patient,
                "cohort": group if (group := self.groups[case.name]) in self.cohorts else "",
                "split": group if group in SPLITS else "external",
                "fold": self.folds.get(case.name, ""),
            }
            for case in self.cases
        ]


def group_of(batch: str) -> str:
    return batch.rpartition("-")[0]
