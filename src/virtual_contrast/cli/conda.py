"""Conda for machines that have none, or one too old for Snakemake."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from virtual_contrast.files import write_text
from virtual_contrast.hashing import text_hash
from virtual_contrast.study.paths import USER_CACHE

OLDEST_CONDA = "24.7.1"


def provide_conda() -> None:
    """Put `conda` on this process's PATH, installing it on first use, and keep to conda-forge."""
    os.environ["CONDA_CHANNELS"] = "conda-forge"
    if _has_recent_conda():
        return
    prefix = USER_CACHE / "conda"
    with FileLock(USER_CACHE / "conda.lock"):
        if not (installed := prefix / ".installed").exists():
            print(f"Installing conda in {prefix}", file=sys.stderr)
            asyncio.run(_install(prefix))
            (prefix / ".condarc").write_text("channel_priority: strict\n")
            installed.touch()
    # This folder holds conda alone, so no other program is shadowed.
    os.environ["PATH"] = f"{prefix / 'condabin'}{os.pathsep}{os.environ['PATH']}"


def ask_conda(*arguments: str) -> str:
    """For answers that last as long as the installation. Conda takes a second over each."""
    program = Path(shutil.which("conda") or "conda").resolve()
    history = program.parents[1] / "conda-meta" / "history"
    installed = [path.stat().st_ctime_ns for path in (program, history) if path.exists()]
    answer = USER_CACHE / "answers" / text_hash(program, installed, arguments)[:16]
    if not answer.exists():
        write_text(answer, subprocess.check_output(["conda", *arguments], text=True))
    return answer.read_text(encoding="utf-8")


def _has_recent_conda() -> bool:
    if not shutil.which("conda"):
        return False
    try:
        answer = ask_conda("--version")
    except subprocess.CalledProcessError:
        return False
    version = re.search(r"\d+(\.\d+)+", answer)
    return version is not None and Version(version[0]) >= Version(OLDEST_CONDA)


async def _install(prefix: Path) -> None:
    import rattler  # Slow to import.

    packages = await rattler.solve(
        ["conda-forge"],
        [f"conda >={OLDEST_CONDA}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, show_progress=False)
