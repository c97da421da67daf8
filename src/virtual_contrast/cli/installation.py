"""Giving jobs this library, and nothing else of the Python that it is installed in."""

import shutil
from pathlib import Path

from virtual_contrast.cli.cache import cached_folder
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

    def copy(folder: Path) -> None:
        for file in files:
            (folder / file.relative_to(SOURCE)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.relative_to(SOURCE))

    return cached_folder(USER_CACHE / "library" / text_hash(*map(file_hash, files))[:16], copy)
