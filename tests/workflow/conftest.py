"""One real micro-study, run as users run it. Other tests change copies of it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import write_case

from virtual_contrast.study.configuration import WORKFLOW

SPLITS = {
    "BraTS-GLI-00001-000": "train",
    "BraTS-GLI-00001-001": "train",
    "007": "train",
    "train b": "train",
    "val": "val",
    "BraTS-GLI-00002-000": "test",
    "BraTS-GLI-00002-001": "test",
    "turned": "test",
    "=Zoë's <b x>&": "test",
    "NA": "test",
}
FEW_EPOCHS = {"epochs": 6, "steps_per_epoch": 4}
FEW_STEPS = {"steps": 24, "warmup_steps": 2}
SETTINGS = {
    "organ": "brain",
    "data": "my scans",
    "split": "split.csv",
    "scale": "tiny",
    "guard": {"alpha": 0.4, "beta": 0.6},
    "prior": {"training": FEW_EPOCHS},
    "score": {"training": FEW_EPOCHS},
    "reader": {"training": FEW_EPOCHS},
    "yoda": {"base": FEW_STEPS, "fine_tuning": FEW_STEPS},
    "translation": {"base": FEW_EPOCHS, "fine_tuning": FEW_EPOCHS | {"epochs": 2}},
}


class Project:
    """A user's folder."""

    settings = SETTINGS

    def __init__(self, folder):
        self.folder = folder
        self.data, self.results = folder / "my scans", folder / "results" / "micro"

    def configure(self, **changes):
        (self.folder / "study.yaml").write_text(
            json.dumps({"studies": {"micro": SETTINGS | changes}})
        )

    def call(self, *command, fails=False):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        result = subprocess.run(
            command, cwd=self.folder, env=environment, text=True, capture_output=True
        )
        output = result.stdout + result.stderr
        assert bool(result.returncode) == fails, output[-6000:]
        return output

    def run(self, *arguments, fails=False):
        return self.call(WORKFLOW / "run", *arguments, fails=fails)

    def study(self, *options, fails=False):
        return self.run("study", "study.yaml", *options, "--cores=2", fails=fails)

    def planned(self):
        """The jobs that a run would start, by the names of their logs."""
        return {Path(log).stem for log in re.findall(r"log: (.*)", self.study("--dry-run"))}


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def unstarted(empty):
    return with_cases(empty)


def with_cases(project):
    for name in SPLITS:
        write_case(project.data, name, axes="SRA" if name == "turned" else None)
    rows = [f"{name},{split}" for name, split in SPLITS.items()]
    (project.folder / "split.csv").write_text("\n".join(["case,split", *rows, ""]))
    project.configure()
    return project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = with_cases(Project(tmp_path_factory.mktemp("micro study")))
    project.output = project.study()
    return project


@pytest.fixture
def copy(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))
