"""Images made elsewhere: which file is whose, and whom their model has seen."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from virtual_contrast.data.cases import Case, composed, patient_of
from virtual_contrast.data.image_files import SUFFIXES
from virtual_contrast.data.layouts.folders import files_below
from virtual_contrast.data.sheets import read_sheet
from virtual_contrast.data.splits import has_two_lists, parse_split, two_lists
from virtual_contrast.errors import InputError, Problems

NONE_OF_THESE = Path("none-of-these")
_ENDINGS = [name + kind for name in ("", "-t1c", "_t1ce") for kind in (*SUFFIXES, ".npy")]


def image_key(method: str) -> str:
    """What a case calls the file of this synthesiser."""
    return f"synthetic/{method}"


def find_images(folder: Path, cases: Sequence[Case]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"its images, {folder}, are not a folder")
    by_name = defaultdict(list)
    for file in files_below(folder):
        by_name[composed(file.name)].append(file)
    problems, found = Problems(), {}
    for case in cases:
        match [file for ending in _ENDINGS for file in by_name[case.name + ending]]:
            case []:
                problems.add(f"{folder} has no image of case {case.name}, as {case.name}.nii.gz")
            case [file] if any(file.resolve() == own.resolve() for own in _real(case)):
                problems.add(f"{file} is a real image of case {case.name}, not a synthetic image")
            case [file]:
                found[case.name] = file
            case files:
                problems.add(f"{' and '.join(map(str, files))} are of one case; keep one")
    problems.raise_any()
    return found


def _real(case: Case) -> list[Path]:
    return [file for key, file in case.files.items() if not key.startswith(image_key(""))]


def check_not_trained_on(split: Path, cases: Sequence[Case]) -> None:
    """Refuse held-out patients whom the synthesiser's own split file has in train or val."""
    if split == NONE_OF_THESE:
        return
    problems, seen = Problems(), set()
    if has_two_lists(split):
        seen = {patient_of(name) for name, own in two_lists(split).items() if own != "test"}
    else:
        for row in read_sheet(split, ["case", "split"]):
            with problems.about(f"{split}, line {row.line}: case {row['case']}"):
                if parse_split(row["split"]) != "test":
                    seen |= {patient_of(row["case"]), row["patient"]}
    for case in cases:
        if case.patient_names & seen:
            problems.add(f"it learned from the patient of case {case.name}, says {split}")
    problems.raise_any()
