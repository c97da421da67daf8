"""Running one library function as a Snakemake job, so that killing it loses nothing."""

import inspect
import json
import logging
import os
import platform
import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import validate_call

from virtual_contrast import __version__
from virtual_contrast.cli.attempts import alone_in, attempts_folder, keep_finished_cases
from virtual_contrast.cli.gpus import claim_gpu
from virtual_contrast.data.store import Store
from virtual_contrast.errors import InputError
from virtual_contrast.files import remove_partial, write_json
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log
from virtual_contrast.study.code import cached_code_hashes
from virtual_contrast.study.paths import results_of, unfinished_folder, versions_folder

Step = Callable[..., None]

PLANNED_CODE = "VIRTUAL_CONTRAST_PLANNED_CODE"
LIBRARIES = {"skimage": "scikit-image", "radiomics": "pyradiomics", "frd_score": "frd-score"} | {
    name: name
    for name in ("lpips", "monai", "nibabel", "nnunetv2", "numpy", "scipy", "statsmodels", "torch")
}


@contextmanager
def job(snakemake: Any) -> Iterator[Callable[[Step], None]]:
    """Yield a function that runs a step.

    Import the step within the block: libraries read their GPU and threads as they load.
    """
    log_file = Path(snakemake.log[0])
    _start_log(log_file)
    folder = unfinished_folder(log_file)
    try:
        with alone_in(folder), claim_gpu() if snakemake.resources.gpu else nullcontext("") as gpu:
            # Where none is listed, as in a container without nvidia-smi, PyTorch may find one.
            if gpu or not snakemake.resources.gpu:
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            # Snakemake sets OpenMP's and BLAS's threads.
            for variable in ("BLOSC_NTHREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"):
                os.environ[variable] = str(snakemake.threads)
            log.debug("GPU: %s.", gpu or "none")
            _check_code_is_as_planned()
            yield partial(_run, snakemake, attempts_folder(folder, snakemake))
    except (InputError, OSError) as error:
        log.debug("Stopped at:", exc_info=True)
        log.error("Error: %s", error)
        sys.exit(1)


def _run(snakemake: Any, attempts: Path, step: Step) -> None:
    """Call `step` with the rule's named inputs, outputs and params, converted to its types.

    `docs/development.md` gives the meaning of the names `out`, `files` and `scratch`.
    """
    arguments: dict[str, Any] = {
        name: list(value) if isinstance(value, list) else value
        for section in (snakemake.input, snakemake.output, snakemake.params)
        for name, value in section.items()
    }
    for path in snakemake.output:
        remove_partial(Path(path))
    for path in arguments.get("files", []):
        Path(path).unlink(missing_ok=True)
    if "scratch" in inspect.signature(step).parameters:
        arguments["scratch"] = attempts / "scratch"
    if out := arguments.get("out"):
        arguments["out"] = attempts / "out"
        if done := keep_finished_cases(arguments["out"]):
            log.info("Resuming after %d cases", len(done))
            arguments["store"] = Store(map(Path, arguments["store"]), without=done)

    wall, processor = time.monotonic(), time.process_time()
    validate_call(step)(**arguments)
    if out:
        shutil.rmtree(out, ignore_errors=True)
        shutil.move(arguments["out"], out)
    log_file = Path(snakemake.log[0])
    name = unfinished_folder(log_file).name
    write_json(versions_folder(results_of(log_file)) / f"{name}.json", _versions())
    log.debug(
        "Took %.1f s, %.1f s of processor time and %d MB.",
        time.monotonic() - wall,
        time.process_time() - processor,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    )


def _versions() -> dict[str, str]:
    """Of the libraries that this job has loaded."""
    loaded = [package for module, package in LIBRARIES.items() if module in sys.modules]
    own = {"virtual-contrast": __version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in loaded}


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
    # A log on a full disk must not hide the message that says so.
    logging.raiseExceptions = False


def script_name(script: Path) -> str:
    return f"{script.parent.name}/{script.name}"


def _check_code_is_as_planned() -> None:
    """Otherwise the result would go on record under code that did not make it."""
    script = Path(sys.modules["__main__"].__file__ or "")
    if (
        text_hash(*cached_code_hashes([script]))
        != json.loads(os.environ[PLANNED_CODE])[script_name(script)]
    ):
        raise InputError("this job's code has changed since the run began; start the run again")
