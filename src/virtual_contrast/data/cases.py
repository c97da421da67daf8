"""Cases and their patients."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from virtual_contrast.errors import InputError, Problems

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)

_TIMEPOINT = re.compile(r"(BraTS-[A-Z]+-\d+)-\d+|(sub-[^_]+)_ses-.+", re.IGNORECASE)
# Names become file names.
_UNUSABLE = re.compile(r"[/\\\x00-\x1f]|^\.")
LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class Case:
    """One visit of one patient."""

    name: str
    patient: str
    # Where the files lie is not part of what a case is, so moving them reruns nothing.
    files: dict[str, Path] = field(repr=False)

    @property
    def scan(self) -> Path:
        """The image whose grid the results take."""
        return self.files.get("t1") or self.files["pre"]

    @property
    def patient_names(self) -> set[str]:
        """As given, and as the case's name implies. Another study may know either."""
        return {self.patient, patient_of(self.name)}

    def __reduce__(self) -> tuple[object, ...]:
        # Jobs get their cases pickled, and a newer Python's paths do not unpickle in theirs.
        return _from_text, (self.name, self.patient, {k: str(v) for k, v in self.files.items()})


class BadCases(InputError):
    """Some cases are bad. `cases` has them all, the bad ones without files, for further checks."""

    def __init__(self, problems: Problems, cases: list[Case]) -> None:
        super().__init__(list(problems))
        self.cases = cases


def unless_bad(cases: list[Case], problems: Problems) -> list[Case]:
    if problems:
        raise BadCases(problems, cases)
    return cases


def _from_text(name: str, patient: str, files: dict[str, str]) -> Case:
    return Case(name, patient, {image: Path(file) for image, file in files.items()})


def patient_of(case: str) -> str:
    """`BraTS-GLI-00001-000` and `BraTS-GLI-00001-001` are visits of one patient, as are the
    sessions of a BIDS subject."""
    visit = _TIMEPOINT.fullmatch(case)
    return (visit[1] or visit[2]) if visit else case


def check_name(name: str) -> None:
    if _UNUSABLE.search(name):
        raise InputError("its name is a path: it cannot start with a dot, or hold a slash")
    if len(os.fsencode(name)) > LONGEST_NAME_BYTES:
        raise InputError(f"its name is longer than {LONGEST_NAME_BYTES} bytes")


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter, and a sheet has the two as one."""
    return unicodedata.normalize("NFC", name)


def one_per_patient(cases: Iterable[Case]) -> list[Case]:
    """Each patient's first case by name: a choice that knows nothing of the labels."""
    first: dict[str, Case] = {}
    for case in sorted(cases, key=lambda case: case.name):
        first.setdefault(case.patient, case)
    return list(first.values())
