"""Reading every image of a study before any training, and listing all that is wrong."""

import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.data.image_files import patient_mark
from virtual_contrast.errors import Problems
from virtual_contrast.files import write_json
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import progress
from virtual_contrast.study.code import cached_code_hashes
from virtual_contrast.study.study import Study
from virtual_contrast.study.synthesisers import image_key


def check_images(
    study: Study,
    check_case: Callable[..., str],
    content: Mapping[Path, str],
    cache: Path,
    threads: int,
) -> None:
    """Raise an `InputError` unless all cases are sound. `cache` spares those that passed before."""
    users = [case for case in study.cases if not study.is_generated(study.groups[case.name])]
    code = cached_code_hashes([Path(inspect.getfile(each)) for each in (check_case, patient_mark)])
    keys = {
        case.name: text_hash(code, _options(study, case), *map(content.get, case.files.values()))
        for case in users
    }
    passed = json.loads(cache.read_bytes()) if cache.exists() else {}
    unchecked = [case for case in users if keys[case.name] not in passed]
    problems = Problems()
    pool = ThreadPoolExecutor(threads)
    try:
        checks = {
            c.name: pool.submit(_checked, check_case, c, _options(study, c)) for c in unchecked
        }
        for name in progress(checks, "Checking case"):
            with problems.about(f"case {name}"):
                passed[keys[name]] = checks[name].result()
    finally:
        # After Ctrl-C, stop at once and keep what has passed.
        pool.shutdown(cancel_futures=True)
        write_json(cache, {key: passed[key] for key in keys.values() if key in passed})

    copies, first = defaultdict(list), "T1" if study.settings.organ == "brain" else "pre-contrast"
    for case in users:
        if keys[case.name] in passed:
            copies[passed[keys[case.name]][0]].append(case)
    for cases in copies.values():
        # Under two names, one patient could fall into two splits or folds, or count twice.
        if len({case.patient for case in cases}) > 1 and "test" in study.cohorts:
            names = " and ".join(f"{case.name} ({study.groups[case.name]})" for case in cases)
            problems.add(f"cases {names} have identical {first} images; keep one")
    if "test" in study.cohorts:
        _check_patient_ids(
            study, {n: passed[key][1] for n, key in keys.items() if key in passed}, problems
        )
    problems.raise_any()


def _checked(check_case: Callable[..., str], case: Case, options: dict[str, object]) -> list[str]:
    return [check_case(case, **options), patient_mark(case.scan)]


def _check_patient_ids(study: Study, marks: Mapping[str, str], problems: Problems) -> None:
    """DICOM headers can tell that two names are one patient, unless all have the same ID."""
    by_mark = defaultdict(list)
    for case in study.cases:
        if marks.get(case.name):
            by_mark[marks[case.name]].append(case)
    for cases in by_mark.values() if len(by_mark) > 1 else ():
        if len({case.patient for case in cases}) > 1:
            problems.add(
                f"cases {' and '.join(case.name for case in cases)} have one DICOM patient ID; "
                "give them one `patient` in the sheet or the split file"
            )


def _options(study: Study, case: Case) -> dict[str, object]:
    """The settings that decide how its organ reads a case."""
    settings = study.settings
    synthetic = {image_key(name): each.rescale for name, each in settings.synthesisers.items()}
    own = {key: rescale for key, rescale in synthetic.items() if key in case.files}
    if settings.organ == "breast":
        return {"slices": settings.slices, "target": settings.target, "synthetic": own}
    label = study.source_of(study.groups[case.name]).enhancing_label
    return {"enhancing_label": label, "synthetic": own}
