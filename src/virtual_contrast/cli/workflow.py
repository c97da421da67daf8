"""What the Snakefile does before any job: plan the studies, and check their images."""

import os
import pickle
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from virtual_contrast.brain import checks as brain_checks
from virtual_contrast.breast import checks as breast_checks
from virtual_contrast.cli.console import talking_to_user
from virtual_contrast.cli.released import provide_models
from virtual_contrast.data.cases import Case
from virtual_contrast.errors import InputError, Problems
from virtual_contrast.files import atomic
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log
from virtual_contrast.study.adoption import adopted_files
from virtual_contrast.study.checks import check_images
from virtual_contrast.study.configuration import parse_studies, read_yaml
from virtual_contrast.study.content import content_hashes
from virtual_contrast.study.leftovers import former_methods, remove_former_cases
from virtual_contrast.study.methods import UNMASKED
from virtual_contrast.study.paths import CACHE
from virtual_contrast.study.planning import UnsoundStudy, plan_study
from virtual_contrast.study.study import Study

# Each organ's check of a case, and how many cases to hold in memory at once.
CHECKS: dict[str, tuple[Callable[..., str], int]] = {
    "brain": (brain_checks.check_case, 4),
    "breast": (breast_checks.check_case, 1),
}
PLAN = "VIRTUAL_CONTRAST_PLAN"


class Studies(dict[str, Study]):
    """The studies of a run by name, and the content of their files."""

    def __init__(self) -> None:
        self._content: dict[Path, str] = {}
        self._locks: list[FileLock] = []

    @classmethod
    def plan(cls, config: object, files: Iterable[Path] = (), dry_run: bool = False) -> Self:
        """Where names or splits are bad, images are checked too, so that all is said at once."""
        studies, problems = cls(), Problems()
        for file in files:
            read_yaml(Path(file))
        for name, settings in parse_studies(config, provide_models).items():
            with problems.about(f"study {name}"):
                try:
                    studies[name] = plan_study(name, settings)
                except UnsoundStudy as error:
                    studies[name] = error.study
                    raise
        for name, study in list(studies.items()):
            del studies[name]
            with problems.about(f"study {name}"):
                studies._content |= _hash_files(study)
                studies[name] = study
        if problems and not dry_run:
            log.info("Found problems, such as %s. Checking the images too.", problems[0])
            with problems.about():
                studies.check()
        problems.raise_any()
        return studies

    @classmethod
    def as_started(cls) -> Self:
        """For a cluster job: the run's own plan, whatever has happened to the files since."""
        studies = cls()
        planned, studies._content = pickle.loads(Path(os.environ[PLAN]).read_bytes())
        studies.update(planned)
        return studies

    @classmethod
    def of(cls, study: Study, content: Mapping[Path, str]) -> Self:
        studies = cls()
        studies[study.name], studies._content = study, dict(content)
        return studies

    def content(self, cases: Sequence[Case], images: Sequence[str]) -> str:
        """One hash for the cases' images that match a pattern. Phantoms have none."""
        pattern = re.compile("|".join(images))
        files = (f for case in cases for key, f in case.files.items() if pattern.fullmatch(key))
        return f"scans@{text_hash(*(self._content.get(file) for file in files))[:16]}"

    def content_of(self, file: Path) -> str:
        return f"file@{self._content[file][:16]}"

    def hashes(self, study: Study) -> dict[str, dict[str, str]]:
        """The SHA-256 of each file of the user's, by case and image."""
        files = {case.name: study.users_files(case).items() for case in study.cases}
        return {case: {k: self._content[f] for k, f in own} for case, own in files.items() if own}

    def check(self) -> None:
        """Stop unless every image of every study is sound."""
        problems = Problems()
        for name, study in self.items():
            if not study.settings.masks:
                log.warning("Study %s has no tumour masks, so it leaves out %s.", name, UNMASKED)
            if study.left_out:
                log.info("Study %s leaves out %d cases, by its split.", name, len(study.left_out))
            with problems.about(f"study {name}"):
                check_case, threads = CHECKS[study.settings.organ]
                cache = CACHE / f"{name}.checked.json"
                check_images(study, check_case, self._content, cache, threads)
        problems.raise_any()

    def start(self) -> None:
        """All that a real run does before its first job."""
        with talking_to_user():
            self._lock()
            self.check()
        for study in self.values():
            study.save_split()
            remove_former_cases(study)
            if former := former_methods(study):
                log.warning(
                    "Study %s no longer keeps the images, maps and thresholds of %s up to date.",
                    study.name,
                    ", ".join(former),
                )
        self.save(CACHE / f"{min(self)}.plan")

    def save(self, plan: Path) -> None:
        """For `as_started`, in the processes that this one starts."""
        os.environ[PLAN] = str(plan)
        with atomic(plan) as partial:
            partial.write_bytes(pickle.dumps((dict(self), self._content)))

    def _lock(self) -> None:
        """Unlike Snakemake's lock, this one does not outlive a run that is killed."""
        for name in self:
            self._locks.append(FileLock(CACHE / f"{name}.lock"))
            try:
                self._locks[-1].acquire(blocking=False)
            except Timeout:
                raise InputError(f"study {name} is already running in this folder") from None


def _hash_files(study: Study) -> Mapping[Path, str]:
    files = (file for case in study.cases for file in study.users_files(case).values())
    return content_hashes(
        [*files, *adopted_files(study.settings).values()], CACHE / f"{study.name}.content.json"
    )


def studies_for(workflow: Any) -> Studies:
    """What the Snakefile works on. A cluster job takes them as its run planned them."""
    with talking_to_user():
        if workflow.remote_exec:
            return Studies.as_started()
        return Studies.plan(workflow.config, workflow.configfiles, workflow.output_settings.dryrun)
