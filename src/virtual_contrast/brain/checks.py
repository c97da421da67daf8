"""Reading every image of a study before any training, and listing all that is wrong."""

import json
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from virtual_contrast.brain.scans import read_scans, read_synthetic, read_targets
from virtual_contrast.data.cases import Case
from virtual_contrast.errors import Problems
from virtual_contrast.files import write_json
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import progress
from virtual_contrast.study.code import code_hashes
from virtual_contrast.study.study import Study
from virtual_contrast.study.synthesisers import image_key


def check_images(study: Study, content: Mapping[Path, str], cache: Path, threads: int) -> None:
    """Raise an `InputError` unless all cases are sound. `cache` spares those that passed before."""
    users = [case for case in study.cases if not study.is_generated(study.groups[case.name])]
    labels = {c.name: study.source_of(study.groups[c.name]).enhancing_label for c in users}
    rescale = {image_key(name): each.rescale for name, each in study.settings.synthesisers.items()}
    code = code_hashes(Path(__file__))
    keys = {
        case.name: text_hash(
            code,
            labels[case.name],
            *((content[file], rescale.get(key)) for key, file in case.files.items()),
        )
        for case in users
    }
    image_hashes = json.loads(cache.read_bytes()) if cache.exists() else {}
    unchecked = [case for case in users if keys[case.name] not in image_hashes]
    problems = Problems()
    pool = ThreadPoolExecutor(threads)
    try:
        checks = {c.name: pool.submit(_check, c, labels[c.name], rescale) for c in unchecked}
        for name in progress(checks, "Checking case"):
            with problems.about(f"case {name}"):
                image_hashes[keys[name]] = checks[name].result()
    finally:
        # After Ctrl-C, stop at once and keep what has passed.
        pool.shutdown(cancel_futures=True)
        write_json(cache, {key: image_hashes[key] for key in keys.values() if key in image_hashes})

    copies = defaultdict(list)
    for case in users:
        if keys[case.name] in image_hashes:
            copies[image_hashes[keys[case.name]]].append(case)
    for cases in copies.values():
        # Under two names, one patient could fall into two splits or folds, or count twice.
        if len({case.patient for case in cases}) > 1:
            names = " and ".join(f"{case.name} ({study.groups[case.name]})" for case in cases)
            problems.add(f"cases {names} have identical T1 images; keep one")
    problems.raise_any()


def _check(case: Case, enhancing_label: int | None, rescale: Mapping[str, bool | None]) -> str:
    scans = read_scans(case)
    read_targets(case, scans.brain, enhancing_label)
    for key in sorted(rescale.keys() & case.files.keys()):
        read_synthetic(case.files[key], scans.brain, rescale[key])
    return scans.image_hash
