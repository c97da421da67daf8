"""A trained study's models meeting new cases, planned as a study that trains nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.data.layouts import brain, breast
from virtual_contrast.data.sequences import INPUTS
from virtual_contrast.errors import InputError
from virtual_contrast.hashing import text_hash
from virtual_contrast.study.card import Card, models_folder
from virtual_contrast.study.configuration import parse_study
from virtual_contrast.study.methods import ORACLE
from virtual_contrast.study.model_files import descriptions, guard_files, image_files
from virtual_contrast.study.settings import Organ, StudySettings
from virtual_contrast.study.study import NEW, Study

FINDERS: dict[Organ, Callable[[Path], list[Case]]] = {
    "brain": lambda data: brain.find_cases(data, INPUTS),
    "breast": breast.find_scans,
}


@dataclass(frozen=True)
class Models:
    """A `models/` folder, and one of its methods."""

    folder: Path
    card: Card
    method: str

    @classmethod
    def open(cls, given: Path, method: str | None = None) -> "Models":
        """`given` is a study's results, or its `models/`. The default method is its first."""
        folder = models_folder(given)
        card = Card.read(folder / "card.json")
        offered = [name for name in card.methods if name != ORACLE]
        if method == ORACLE:
            raise InputError(f"{ORACLE} needs the true mask, so it cannot predict; use hybrid")
        if not offered:
            raise InputError(f"{given} has no method of its own, so it cannot predict")
        if (method := method or offered[0]) not in offered:
            raise InputError(f"{given} has no method {method}; it has {', '.join(offered)}")
        return cls(folder.resolve(), card, method)

    @property
    def thresholds(self) -> Path | None:
        path = self.folder / "thresholds" / f"{self.method}.json"
        return path if self.card.masks and path.exists() else None

    def settings(self, **more: object) -> StudySettings:
        return parse_study({**self.card.settings(), "data": "", "methods": [self.method], **more})

    def files(self, settings: StudySettings) -> list[Path]:
        """Those that make the image, and the map if there are thresholds."""
        names = (guard_files if self.thresholds else image_files)(settings, self.method)
        return self.require(names)

    def descriptions(self) -> list[Path]:
        plans = descriptions(self.card.organ) if self.card.masks else ()
        return self.require(["manifest.json", *plans])

    def require(self, names: Sequence[str]) -> list[Path]:
        if missing := [name for name in names if not (self.folder / name).is_file()]:
            raise InputError(f"{self.folder} lacks {', '.join(missing)}; copy the whole folder")
        return [self.folder / name for name in names]


@dataclass(frozen=True)
class Task:
    """What `rules/predict.smk` needs besides its study."""

    models: Models
    folder: Path
    keys: dict[str, str]
    # The cases to report on, once the last of them is done.
    summarised: list[Case]


def plan_prediction(settings: StudySettings, cases: Sequence[Case]) -> Study:
    groups = {case.name: NEW for case in cases}
    batches = {f"{NEW}-0": list(cases)} if cases else {}
    return Study(NEW, settings, list(cases), groups, {}, batches, [], False)


def case_key(case: Case, content: Mapping[Path, str], made_by: str) -> str:
    """Changes with whatever would change the case's results."""
    return text_hash(made_by, *(content[file] for file in case.files.values()))
