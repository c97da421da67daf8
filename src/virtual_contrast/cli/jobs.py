"""Running one library function as a Snakemake job."""

import logging
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from virtual_contrast.errors import InputError
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log


def run_job(step: Callable[..., None], snakemake: Any) -> None:
    """Call `step` with the rule's named inputs, outputs and params, converted to its types.

    Those without a name only order jobs and trigger reruns. A param `scratch` names a folder
    that outlives a failed job, and is emptied if the job's params or inputs have changed.
    """
    _start_log(Path(snakemake.log[0]))
    arguments: dict[str, Any] = {
        name: list(value) if isinstance(value, list) else value
        for section in (snakemake.input, snakemake.output, snakemake.params)
        for name, value in section.items()
    }
    if scratch := arguments.get("scratch"):
        arguments["scratch"] = _own_scratch(Path(scratch), snakemake)
    try:
        validate_call(step)(**arguments)
    except InputError as error:
        log.error("%s", error)
        sys.exit(1)
    if scratch:
        shutil.rmtree(scratch)


def _start_log(path: Path) -> None:
    """All output goes to the log; progress and warnings reach the terminal too."""
    terminal = logging.StreamHandler(os.fdopen(os.dup(sys.stderr.fileno()), "w"))
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter("[%(job)s] %(message)s", defaults={"job": path.stem}))
    with path.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    logged = logging.StreamHandler()
    logged.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.handlers = [terminal, logged]
    log.setLevel(logging.DEBUG)
    log.propagate = False


def _own_scratch(parent: Path, snakemake: Any) -> Path:
    made = [(path, Path(path).stat().st_mtime_ns) for path in snakemake.input]
    own = parent / text_hash(list(snakemake.params), made)[:16]
    if parent.exists() and not own.exists():
        shutil.rmtree(parent)
    own.mkdir(parents=True, exist_ok=True)
    return own
