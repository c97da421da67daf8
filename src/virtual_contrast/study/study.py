"""A study's cases, splits, folds and batches: all that is known without opening an image."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.data.layouts import brain, breast
from virtual_contrast.data.phantoms import brain as brain_phantoms
from virtual_contrast.data.phantoms import breast as breast_phantoms
from virtual_contrast.data.splits import (
    SPLITS,
    Split,
    check_patients_stay_together,
    has_two_lists,
    join_patients,
    read_folds,
    read_split,
    read_two_lists,
    seeded_folds,
    seeded_split,
    write_split,
)
from virtual_contrast.errors import InputError, Problems
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.methods import (
    NO_IMAGE,
    REFERENCE_IMAGES,
    chosen_methods,
    members_of,
)
from virtual_contrast.study.paths import image_folder, map_folder, phantom_folder
from virtual_contrast.study.settings import External, Organ, StudySettings
from virtual_contrast.study.synthesisers import check_not_trained_on, find_images, image_key

PHANTOMS = Path("phantoms")
# The name of the study that `predict` runs, and of its one group of cases.
NEW = "new"
FINDERS: dict[Organ, Callable[[Path], list[Case]]] = {
    "brain": brain.find_cases,
    "breast": breast.find_cases,
}
PHANTOM_CASES = {"brain": brain_phantoms.phantom_case, "breast": breast_phantoms.phantom_case}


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
        return [*self.image_methods(cohort), NO_IMAGE]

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
            write_split(_own_split_file(self.name), self.cases_of(*SPLITS), self.groups)

    def remove_former_cases(self) -> None:
        """No job remakes the image or map of a case that is no longer held out."""
        current = {case.name + self.suffix for case in self.cases_of(*self.cohorts)}
        for folder_of in (image_folder, map_folder):
            for path in Path().glob(f"{folder_of(self.name, '*')}/*"):
                if path.name.endswith((".mha", ".nii.gz")) and path.name not in current:
                    path.unlink()

    def former_methods(self) -> list[str]:
        """Those that have results, but that the study no longer asks for."""
        folders = Path("results", self.name).glob("guard/*/")
        return sorted({folder.name for folder in folders}.difference(self.methods()))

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


def plan_study(name: str, settings: StudySettings) -> Study:
    """Find the cases and split them. Nothing is written."""
    found = _find(settings.organ, settings, phantom_folder(name), "phantom")
    cases, splits, unsaved = _split(name, found, settings)
    for split in SPLITS:
        if split not in splits.values():
            raise InputError(f"no case is in `{split}`; a study needs train, val and test cases")
    groups: dict[str, str] = dict(splits)
    problems = Problems()
    for cohort, external in settings.external.items():
        with problems.about(f"cohort {cohort}"):
            more = _find(settings.organ, external, phantom_folder(name, cohort), cohort)
            if twice := [f"{c.name} ({groups[c.name]})" for c in more if c.name in groups]:
                raise InputError(f"the study already has {', '.join(twice)}; names must differ")
            cases += more
            groups |= {case.name: cohort for case in more}
    problems.raise_any()
    cases = join_patients(cases, cases)
    check_patients_stay_together(cases, groups, "split")

    training = [case for case in cases if groups[case.name] == "train"]
    if settings.folds:
        folds = read_folds(settings.folds.expanduser(), training, settings.prior.folds)
    else:
        folds = seeded_folds(training, settings.prior.folds, settings.seed)
    batches = defaultdict(list)
    for case in cases:
        batches[f"{groups[case.name]}-{seed_from(case.patient) % settings.batches}"].append(case)
    left_out = [case.name for case in found if case.name not in splits]
    folds = dict(sorted(folds.items()))
    study = Study(
        name, settings, cases, groups, folds, dict(sorted(batches.items())), left_out, unsaved
    )
    _add_synthesisers_images(study)
    return study


def _find(
    organ: Organ, source: StudySettings | External, phantoms: Path, prefix: str
) -> list[Case]:
    if source.data == PHANTOMS:
        names = (f"{prefix}-{index:03}" for index in range(source.phantoms))
        return [PHANTOM_CASES[organ](phantoms, name) for name in names]
    return sorted(FINDERS[organ](source.data.expanduser()), key=lambda case: case.name)


def _add_synthesisers_images(study: Study) -> None:
    problems = Problems()
    for method, synthesiser in study.settings.synthesisers.items():
        cases = study.cases_of(*(c for c in study.cohorts if method in study.methods(c)))
        with problems.about(f"synthesiser {method}"):
            check_not_trained_on(synthesiser.trained_on.expanduser(), cases)
            files = find_images(synthesiser.images.expanduser(), cases)
            for case in cases:
                case.files[image_key(method)] = files[case.name]
    problems.raise_any()


def _own_split_file(name: str) -> Path:
    return Path("splits", f"{name}.csv")


def _split(
    name: str, found: list[Case], settings: StudySettings
) -> tuple[list[Case], dict[str, Split], bool]:
    """The study's cases, their splits, and whether any of those is new."""
    val, seed = settings.split_shares.val, settings.seed
    shipped = settings.data.expanduser() / breast.SPLIT_FILE
    if settings.split or (shipped.is_file() and not _own_split_file(name).exists()):
        path = (settings.split or shipped).expanduser()
        if has_two_lists(path):
            cases, splits = read_two_lists(path, found, val, seed, partial=not settings.split)
        else:
            cases, splits = read_split(path, found)
        return [case for case in cases if case.name in splits], splits, False
    if not _own_split_file(name).exists():
        cases, shares = join_patients(found, found), settings.split_shares
        return cases, seeded_split(cases, val, shares.test, seed), True
    cases, kept = read_split(_own_split_file(name), found)
    of_patient = {case.patient: kept[case.name] for case in cases if case.name in kept}
    splits = {c.name: kept.get(c.name) or of_patient.get(c.patient, "test") for c in cases}
    return cases, splits, splits != kept
