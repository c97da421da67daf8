"""Brain cases in a BraTS folder or a case sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from virtual_contrast.data.case_sheets import read_case_sheet
from virtual_contrast.data.cases import Case
from virtual_contrast.data.image_files import split_suffix
from virtual_contrast.data.layouts.folders import Found, files_below, gather_cases
from virtual_contrast.data.sequences import IMAGES
from virtual_contrast.errors import InputError

SUFFIXES_SINCE_2023 = dict(zip(IMAGES, ("-t1n", "-t2w", "-t2f", "-t1c", "-seg"), strict=True))
SUFFIXES_UP_TO_2021 = dict(zip(IMAGES, ("_t1", "_t2", "_flair", "_t1ce", "_seg"), strict=True))
_IMAGE_OF_SUFFIX = {
    suffix: image
    for layout in (SUFFIXES_SINCE_2023, SUFFIXES_UP_TO_2021)
    for image, suffix in layout.items()
}
_BRATS = re.compile(rf"(.+)({'|'.join(_IMAGE_OF_SUFFIX)})", re.IGNORECASE)


def find_cases(data: Path, images: Sequence[str] = IMAGES) -> list[Case]:
    """The cases of a sheet, or of a folder at any depth, with these of their images."""
    if data.is_file():
        return read_case_sheet(data, images)

    def check_complete(files: Mapping[str, Path]) -> None:
        if missing := [image for image in images if image not in files]:
            endings = ", ".join(
                f"{image} (*{SUFFIXES_SINCE_2023[image]} or *{SUFFIXES_UP_TO_2021[image]})"
                for image in missing
            )
            raise InputError(f"missing {endings} in {next(iter(files.values())).parent}")

    cases = gather_cases((each for each in _named(data) if each[1] in images), check_complete)
    if not cases:
        raise InputError(
            f"{data} holds no cases; expected files such as <case>-t1n.nii.gz or <case>_t1.nii.gz"
        )
    return cases


def _named(data: Path) -> Iterator[Found]:
    for file in files_below(data):
        stem, suffix = split_suffix(file.name)
        if suffix and (parts := _BRATS.fullmatch(stem)):
            yield parts[1], _IMAGE_OF_SUFFIX[parts[2].lower()], file
