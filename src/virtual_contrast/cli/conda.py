"""Conda for machines that have none, or one too old for Snakemake."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import rattler
from filelock import FileLock

from virtual_contrast.hashing import text_hash

CACHE = Path.home() / ".cache" / "virtual-contrast"
OLDEST_CONDA = "24.7.1"


def provide_conda() -> None:
    """Put `conda` on this process's PATH, installing it on first use, and keep to conda-forge."""
    os.environ["CONDA_CHANNELS"] = "conda-forge"
    if _has_recent_conda():
        return
    prefix = CACHE / "conda"
    with FileLock(CACHE / "conda.lock"):
        if not (installed := prefix / ".installed").exists():
            print(f"Installing conda in {prefix}", file=sys.stderr)
            asyncio.run(_install(prefix))
            (prefix / ".condarc").write_text("channel_priority: strict\n")
            installed.touch()
    # This folder holds conda alone, so no other program is shadowed.
    os.environ["PATH"] = f"{prefix / 'condabin'}{os.pathsep}{os.environ['PATH']}"


def activate_once() -> None:
    """Have conda work out each activation once a run. Snakemake asks it twice a job, for 2 s."""
    from snakemake.deployment.conda import Conda

    def shellcmd(self: Any, env_address: str, cmd: str) -> str:
        # In a variable, since Snakemake prints the whole command of a job that fails.
        variable = f"ACTIVATE_{text_hash(env_address)[:12]}"
        if variable not in os.environ:
            ask = [os.path.join(self.bin_path(), "conda"), "shell.posix", "activate", env_address]
            os.environ[variable] = subprocess.check_output(ask, text=True)
        return f'eval "${variable}"; {cmd}'

    Conda.shellcmd = shellcmd


def create_in_turn() -> None:
    """Snakemake takes an environment that another run is creating for broken, and deletes it."""
    from snakemake.deployment.conda import Env

    create = Env.create

    def locked(self: Any, dryrun: bool = False) -> Any:
        if dryrun or Path(f"{self.address}.env_setup_done").exists():
            return create(self, dryrun)
        with FileLock(f"{self.address}.lock"):
            return create(self, dryrun)

    Env.create = locked


def _has_recent_conda() -> bool:
    if not shutil.which("conda"):
        return False
    answer = subprocess.run(["conda", "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\d+(\.\d+)+", answer)
    return version is not None and rattler.Version(version[0]) >= rattler.Version(OLDEST_CONDA)


async def _install(prefix: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [f"conda >={OLDEST_CONDA}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, show_progress=False)
