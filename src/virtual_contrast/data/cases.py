"""Cases and their patients."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from virtual_contrast.errors import InputError

_TIMEPOINT = re.compile(r"(BraTS-[A-Z]+-\d+)-\d+", re.IGNORECASE)
# Names become file names, in which Snakemake would expand {this} and <this>.
_UNUSABLE = re.compile(r"[/\\{}\x00-\x1f]|<\w+>|^\.")


@dataclass(frozen=True)
class Case:
    """One visit of one patient."""

    name: str
    patient: str
    # Where the files lie is not part of what a case is, so moving them reruns nothing.
    files: dict[str, Path] = field(repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        # Jobs get their cases pickled, and a newer Python's paths do not unpickle in theirs.
        return _from_text, (self.name, self.patient, {k: str(v) for k, v in self.files.items()})


def _from_text(name: str, patient: str, files: dict[str, str]) -> Case:
    return Case(name, patient, {image: Path(file) for image, file in files.items()})


def patient_of(case: str) -> str:
    """`BraTS-GLI-00001-000` and `BraTS-GLI-00001-001` are visits of one patient."""
    visit = _TIMEPOINT.fullmatch(case)
    return visit[1] if visit else case


def check_name(name: str) -> None:
    if _UNUSABLE.search(name):
        raise InputError("its name cannot start with a dot, or hold a slash, a brace or <word>")


def one_per_patient(cases: Iterable[Case]) -> list[Case]:
    """Each patient's first case by name: a choice that knows nothing of the labels."""
    first: dict[str, Case] = {}
    for case in sorted(cases, key=lambda case: case.name):
        first.setdefault(case.patient, case)
    return list(first.values())
