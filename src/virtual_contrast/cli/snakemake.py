"""Starting Snakemake on this package's workflow."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from virtual_contrast.study.configuration import WORKFLOW

SAYS_WHERE = re.compile(r"--(profile|executor|jobs)|-[ej]")


def call_snakemake(
    snakefile: str, arguments: Sequence[str | Path], slurm: bool, quiet: Sequence[str]
) -> int:
    command = [sys.executable, "-m", "snakemake", *(["--quiet", *quiet] if quiet else [])]
    command.append(f"--snakefile={WORKFLOW / snakefile}")
    command.append(f"--workflow-profile={WORKFLOW}/profiles/default")
    if slurm:
        command.append(f"--profile={WORKFLOW}/profiles/slurm")
    elif not any(SAYS_WHERE.match(str(argument)) for argument in arguments):
        command.append("--cores=all")
    return subprocess.call([*command, *arguments])
