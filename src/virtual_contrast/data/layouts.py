"""Finding brain cases in a BraTS folder or a case sheet."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from virtual_contrast.data.case_sheets import read_case_sheet
from virtual_contrast.data.cases import Case, check_name, patient_of
from virtual_contrast.data.sequences import IMAGES
from virtual_contrast.errors import InputError, Problems

SUFFIXES_SINCE_2023 = dict(zip(IMAGES, ("-t1n", "-t2w", "-t2f", "-t1c", "-seg"), strict=True))
SUFFIXES_UP_TO_2021 = dict(zip(IMAGES, ("_t1", "_t2", "_flair", "_t1ce", "_seg"), strict=True))
_IMAGE_OF_SUFFIX = {
    suffix: image
    for layout in (SUFFIXES_SINCE_2023, SUFFIXES_UP_TO_2021)
    for image, suffix in layout.items()
}
_FILE_NAME = re.compile(rf"([^.].*)({'|'.join(_IMAGE_OF_SUFFIX)})\.nii(\.gz)?", re.IGNORECASE)


def find_cases(data: Path) -> list[Case]:
    """The cases of a sheet, or of a folder at any depth. No image is opened."""
    if data.is_file():
        return read_case_sheet(data, IMAGES)
    if not data.is_dir():
        raise InputError(f"the data {data} does not exist")
    found: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files_below(data):
        if parts := _FILE_NAME.fullmatch(file.name):
            found[parts[1]][_IMAGE_OF_SUFFIX[parts[2].lower()]].append(file)
    if not found:
        raise InputError(
            f"{data} holds no cases; expected files such as <case>-t1n.nii.gz or <case>_t1.nii.gz"
        )
    problems = Problems()
    cases = []
    for name, files in sorted(found.items()):
        with problems.about(f"case {name}"):
            cases.append(_case(name, files))
    problems.raise_any()
    return cases


def files_below(data: Path) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, files in os.walk(data, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(files))


def _case(name: str, files: dict[str, list[Path]]) -> Case:
    check_name(name)
    if missing := [image for image in IMAGES if image not in files]:
        folder = next(iter(files.values()))[0].parent
        endings = ", ".join(
            f"{image} (*{SUFFIXES_SINCE_2023[image]} or *{SUFFIXES_UP_TO_2021[image]})"
            for image in missing
        )
        raise InputError(f"missing {endings} in {folder}")
    for image, paths in files.items():
        if len(paths) > 1:
            raise InputError(f"{' and '.join(map(str, paths))} could each be its {image}; keep one")
    return Case(name, patient_of(name), {image: files[image][0] for image in IMAGES})
