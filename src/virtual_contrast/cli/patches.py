"""Changes to how Snakemake uses conda. They lean on its insides, so check them when it changes."""

import json
import os
import subprocess
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock
from snakemake.deployment.conda import Conda, Env
from snakemake.script import PythonScript

from virtual_contrast.cli.conda import ask_conda
from virtual_contrast.cli.warm_starts import Parent
from virtual_contrast.hashing import text_hash

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
ONE_THREAD |= {"BLOSC_NTHREADS": "1", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}


def ask_conda_once() -> None:
    """Snakemake asks it three things a run and two a job, and each answer takes a second."""
    conda, info = Conda.__new__(Conda), json.loads(ask_conda("info", "--json"))
    conda.info, conda.container_img = info, None
    conda.prefix_path, conda.platform = info["conda_prefix"], info["platform"]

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
    create = Env.create

    def locked(self: Any, dryrun: bool = False) -> Any:
        if dryrun or Path(f"{self.address}.env_setup_done").exists():
            return create(self, dryrun)
        # One lock for all environments, since they share conda's downloads.
        with FileLock(Path(self.address).with_name("creating.lock")):
            return create(self, dryrun)

    Env.create = locked


def start_warm(has_gpu: bool) -> None:
    """Fork each job from a process that has imported its libraries, which takes PyTorch seconds.

    Threads and CUDA do not survive a fork, so jobs that may use either start afresh.
    """
    execute = PythonScript.execute_script
    parents: dict[str, Parent] = {}
    lock = threading.Lock()
    variables = ONE_THREAD | ({"CUDA_VISIBLE_DEVICES": ""} if has_gpu else {})

    def execute_script(self: Any, fname: str, edit: bool = False) -> None:
        plain = self.conda_env and not (self.container_img or self.env_modules)
        if not plain or self.threads > 1 or (has_gpu and self.resources.get("gpu")):
            execute(self, fname, edit)
            return
        with lock:
            if self.conda_env not in parents:
                python = Conda().shellcmd(self.conda_env, "exec python")
                parents[self.conda_env] = Parent(python, variables)
        if status := parents[self.conda_env].run(fname, self.resources.get("tmpdir")):
            raise subprocess.CalledProcessError(status, self.local_path)

    PythonScript.execute_script = execute_script
