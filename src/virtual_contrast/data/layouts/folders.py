"""What all layouts share: walking a folder, and making a case of its files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from virtual_contrast.data.cases import Case, check_name, composed, patient_of, unless_bad
from virtual_contrast.data.formats.signatures import is_dicom
from virtual_contrast.data.image_files import split_suffix
from virtual_contrast.errors import InputError, Problems

# Marks a folder of predictions, whose images are nobody's scans.
OURS = ".virtual-contrast"

# A case's name, which of its images this is, and the file.
Found = tuple[str, str, Path]


def files_below(data: Path) -> Iterator[Path]:
    """At any depth, through links, and without hidden files."""
    if not data.is_dir():
        raise InputError(f"the data {data} does not exist")
    visited = set()
    for folder, subfolders, files in os.walk(data, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited or OURS in subfolders:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))


def _refuse(error: OSError) -> None:
    if Path(error.filename).name != "lost+found":
        raise InputError(f"{error.filename} cannot be listed: {error.strerror}")


def images_below(data: Path) -> Iterator[tuple[str, Path]]:
    """Each image file and each folder of DICOM files, after its name without a suffix."""
    series = None
    for file in files_below(data):
        stem, suffix = split_suffix(file.name)
        if suffix:
            yield stem, file
        elif file.parent != series and is_dicom(file):
            series = file.parent
            yield series.absolute().name, series


def gather_cases(
    found: Iterable[Found], check_complete: Callable[[Mapping[str, Path]], None]
) -> list[Case]:
    by_case: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for name, image, file in found:
        by_case[composed(name)][image].append(file)
    problems, cases = Problems(), []
    for name, candidates in sorted(by_case.items()):
        cases.append(Case(name, patient_of(name), {}))
        with problems.about(f"case {name}"):
            check_name(name)
            files = {image: paths[0] for image, paths in sorted(candidates.items())}
            check_complete(files)
            for image, paths in candidates.items():
                if len(paths) > 1:
                    both = " and ".join(map(str, paths))
                    raise InputError(f"{both} could each be its {image}; keep one")
            cases[-1].files.update(files)
    return unless_bad(cases, problems)
