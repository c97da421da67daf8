"""What all jobs of a run inherit from it."""

import os
import shutil
from typing import Any

from virtual_contrast.cli.conda import provide_conda
from virtual_contrast.cli.gpus import visible_gpus
from virtual_contrast.cli.installation import library_for_jobs
from virtual_contrast.study.paths import NVIDIA_DRIVER


def keep_memory() -> None:
    """Otherwise glibc hands each step's tensors back to the kernel, which must clear them anew."""
    keep = {"mmap_max": 0, "trim_threshold": 2**40}
    # Cached scraps between freed tensors would keep them from merging, and memory would grow.
    merge = {"tcache_count": 0, "mxfast": 0}
    tunables = (f"glibc.malloc.{name}={value}" for name, value in (keep | merge).items())
    os.environ.setdefault("GLIBC_TUNABLES", ":".join(tunables))


def prepare_jobs(workflow: Any) -> None:
    """Set what jobs inherit: this library, and none of the user's own packages."""
    os.environ["PYTHONPATH"] = str(library_for_jobs())
    os.environ["PYTHONNOUSERSITE"] = "1"
    keep_memory()
    # On one machine, each GPU serves one job at a time, unless the user says otherwise.
    if workflow.nodes is None and (gpus := visible_gpus()):
        workflow.global_resources.setdefault("gpu", len(gpus))
    if any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method):
        from virtual_contrast.cli import patches  # Only the workflow needs Snakemake.

        provide_conda()
        patches.ask_conda_once()
        patches.create_in_turn()
        if not workflow.remote_exec:
            patches.start_warm(has_gpu=NVIDIA_DRIVER.exists() or bool(shutil.which("nvidia-smi")))
