"""The manual's pages for each job, followed as they are written."""

import os
import re
import shutil
import subprocess

import pytest
from released import write_released
from support import write_breasts, write_cohort

from virtual_contrast.study.configuration import WORKFLOW


@pytest.fixture
def follow(empty, monkeypatch):
    monkeypatch.setenv("PATH", f"{WORKFLOW}/.venv/bin:{os.environ['PATH']}")

    def follow(page, ending=""):
        """Write its files and run its commands. `ending` is added to the last one."""
        blocks = re.findall(r"```(\w+)\n(.*?)\n```", (WORKFLOW / "docs" / page).read_text(), re.S)
        blocks[-1] = blocks[-1][0], blocks[-1][1] + ending
        for kind, text in blocks:
            if kind == "yaml":
                (empty.folder / text.split()[1]).write_text(text)
            elif kind == "diff":
                apply = ["git", "apply", "--recount", "--unidiff-zero"]
                subprocess.run(apply, input=f"{text}\n", text=True, cwd=empty.folder, check=True)
            else:
                output = empty.call("bash", "-ec", text)
        return output

    return follow


def test_reproduce_a_paper(empty, follow):
    write_cohort(empty.folder / "data/BraTS2023-GLI", "abcdefgh")
    write_breasts(empty.folder / "data/MAMA-MIA", "abcdefgh")
    # Training at the papers' sizes would take weeks.
    follow("how-to/reproduce.md", ending=" preprocess")
    assert len(list(empty.folder.glob("results/*/work/targets/*/*/"))) == 3 * 8


@pytest.fixture
def trained(finished, empty):
    shutil.copytree(finished.results / "models", empty.folder / "results/my-study/models")
    write_cohort(empty.folder / "labelled", "xy")


@pytest.mark.slow
def test_predict_on_my_scans(finished, empty, trained, follow):
    write_cohort(empty.folder / "scans", "z")
    # A folder of that name stands in for the download.
    write_released(finished.results / "models", empty.folder / "Atharva-Rege/guide-guard")
    follow("how-to/predict.md")
    for out in ("predictions", "guarded"):
        assert (empty.folder / out / "guard/z.nii.gz").exists()


def test_guard_my_own_synthesiser(empty, trained, follow):
    (empty.folder / "my-images").mkdir()
    for case in "xy":
        own = empty.folder / f"labelled/{case}/{case}-t2f.nii.gz"
        shutil.copy(own, empty.folder / f"my-images/{case}.nii.gz")
    follow("how-to/own-synthesiser.md")
    assert len(list(empty.folder.glob("results/mine/guard/my-gan/maps/*"))) == 2


def test_add_a_method(empty, follow):
    for part in ("config", "envs", "profiles", "rules", "scripts", "src"):
        shutil.copytree(WORKFLOW / part, empty.folder / part)
    shutil.copy(WORKFLOW / "Snakefile", empty.folder)
    # In place of a second installation.
    (empty.folder / "run").write_text('PYTHONPATH=$PWD/src exec virtual-contrast "$@"')
    (empty.folder / "run").chmod(0o755)
    follow("how-to/add-a-method.md")
    assert len(list(empty.folder.glob("results/trial/images/my-gan/*"))) == 3


def test_every_link_leads_somewhere():
    for page in (WORKFLOW / "README.md", *WORKFLOW.glob("docs/**/*.md")):
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            text = (page.parent / file if file else page).read_text()
            headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
            assert anchor in ("", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings))
