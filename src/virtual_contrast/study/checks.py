"""Reading every image of a study before any training, and listing all that is wrong."""

import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from virtual_contrast.data.cases import Case
from virtual_contrast.errors import Problems
from virtual_contrast.files import write_json
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import progress
from virtual_contrast.study.code import code_hashes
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
    code = code_hashes(Path(inspect.getfile(check_case)))
    keys = {
        case.name: text_hash(code, _options(study, case), *map(content.get, case.files.values()))
        for case in users
    }
    image_hashes = json.loads(cache.read_bytes()) if cache.exists() else {}
    unchecked = [case for case in users if keys[case.name] not in image_hashes]
    problems = Problems()
    pool = ThreadPoolExecutor(threads)
    try:
        checks = {c.name: pool.submit(check_case, c, **_options(study, c)) for c in unchecked}
        for name in progress(checks, "Checking case"):
            with problems.about(f"case {name}"):
                image_hashes[keys[name]] = checks[name].result()
    finally:
        # After Ctrl-C, stop at once and keep what has passed.
        pool.shutdown(cancel_futures=True)
        write_json(cache, {key: image_hashes[key] for key in keys.values() if key in image_hashes})

    copies, first = defaultdict(list), "T1" if study.settings.organ == "brain" else "pre-contrast"
    for case in users:
        if keys[case.name] in image_hashes:
            copies[image_hashes[keys[case.name]]].append(case)
    for cases in copies.values():
        # Under two names, one patient could fall into two splits or folds, or count twice.
        if len({case.patient for case in cases}) > 1 and "test" in study.cohorts:
            names = " and ".join(f"{case.name} ({study.groups[case.name]})" for case in cases)
            problems.add(f"cases {names} have identical {first} images; keep one")
    problems.raise_any()


def _options(study: Study, case: Case) -> dict[str, object]:
    """The settings that decide how its organ reads a case."""
    settings = study.settings
    synthetic = {image_key(name): each.rescale for name, each in settings.synthesisers.items()}
    own = {key: rescale for key, rescale in synthetic.items() if key in case.files}
    if settings.organ == "breast":
        return {"slices": settings.slices, "synthetic": own}
    label = study.source_of(study.groups[case.name]).enhancing_label
    return {"enhancing_label": label, "synthetic": own}
