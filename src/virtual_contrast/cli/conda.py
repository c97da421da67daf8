"""Conda for machines that have none."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler
from filelock import FileLock

CACHE = Path.home() / ".cache" / "virtual-contrast"


def provide_conda() -> None:
    """Put `conda` on this process's PATH, installing it on first use, and keep to conda-forge."""
    os.environ["CONDA_CHANNELS"] = "conda-forge"
    if shutil.which("conda"):
        return
    prefix = CACHE / "conda"
    with FileLock(CACHE / "conda.lock"):
        if not (installed := prefix / ".installed").exists():
            print(f"Installing conda in {prefix}", file=sys.stderr)
            asyncio.run(_install(prefix))
            (prefix / ".condarc").write_text("channel_priority: strict\n")
            installed.touch()
    # This folder holds conda alone, so no other program is shadowed.
    os.environ["PATH"] += f"{os.pathsep}{prefix / 'condabin'}"


async def _install(prefix: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"], ["conda >=24.7.1"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, prefix, show_progress=False)
