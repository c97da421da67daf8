"""The folder that `predict` writes, and its record of each finished case."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from virtual_contrast.data.cases import Case
from virtual_contrast.data.image_files import split_suffix
from virtual_contrast.data.layouts.folders import OURS
from virtual_contrast.data.store import Store
from virtual_contrast.errors import InputError

WRITTEN = ("images", "guard", "dicom", "volumes.csv", "shift.csv", "report.html")


@dataclass(frozen=True)
class Delivery:
    folder: Path

    @property
    def records(self) -> Path:
        """A store, whose kind `record` holds a case's key, figures and preview."""
        return self.folder / OURS / "cases"

    @property
    def work(self) -> Path:
        return self.folder / OURS / "work"

    def files(self, case: Case) -> tuple[Path, Path]:
        """Its image and its map, in the format of its scan; for DICOM, as NIfTI too."""
        name = case.name + (".nii.gz" if case.scan.is_dir() else split_suffix(case.scan.name)[1])
        return self.folder / "images" / name, self.folder / "guard" / name

    def dicom(self, case: Case) -> Path:
        return self.folder / "dicom" / case.name

    def check_nothing_is_lost(self, cases: Sequence[Case]) -> None:
        """Only what an earlier prediction wrote may be replaced."""
        written = [self.folder / name for name in WRITTEN]
        if not (self.folder / OURS).exists() and (there := list(filter(os.path.lexists, written))):
            raise InputError(f"{there[0]} is not from a prediction; choose another --out")
        places = [place.resolve() for place in (self.folder, *written)]
        for case in cases:
            if any(f.resolve().is_relative_to(p) for f in case.files.values() for p in places):
                raise InputError(
                    f"{self.folder} holds the scans of {case.name}; choose another --out"
                )

    def is_done(self, records: Store, case: Case, key: str) -> bool:
        if not records.has(case.name, "record"):
            return False
        record: dict[str, Any] = records.arrays(case.name, "record")
        files = [*self.files(case)[: 1 + ("levels" in record)]]
        files += [self.dicom(case)] * case.scan.is_dir()
        return record["key"] == key and all(file.exists() for file in files)
