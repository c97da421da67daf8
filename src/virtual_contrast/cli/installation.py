"""Giving jobs this library, and nothing else of the Python that it is installed in."""

import shutil
from pathlib import Path

from filelock import FileLock

from virtual_contrast.files import file_hash
from virtual_contrast.hashing import text_hash
from virtual_contrast.study.code import SOURCE
from virtual_contrast.study.configuration import WORKFLOW
from virtual_contrast.study.paths import USER_CACHE


def library_for_jobs() -> Path:
    """A checkout's `src`, or a cached copy of an installed package.

    Its site-packages would hide the environments' own libraries, and would get their bytecode.
    """
    package = SOURCE / "virtual_contrast"
    if WORKFLOW.parent != package:
        return SOURCE
    files = [f for f in sorted(package.rglob("*")) if f.is_file() and f.suffix != ".pyc"]
    folder = USER_CACHE / "library" / text_hash(*map(file_hash, files))[:16]
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            for file in files:
                (partial / file.relative_to(SOURCE)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, partial / file.relative_to(SOURCE))
            partial.rename(folder)
    return folder
