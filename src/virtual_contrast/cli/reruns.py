"""What makes reruns exact, added to every rule. This is where we lean on Snakemake's insides."""

import json
import os
import shutil
from functools import cache, partial
from pathlib import Path
from typing import Any

from virtual_contrast.cli.console import talking_to_user
from virtual_contrast.cli.jobs import PLANNED_CODE, script_name
from virtual_contrast.errors import InputError
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log
from virtual_contrast.study.code import cached_code_hashes
from virtual_contrast.study.configuration import read_yaml
from virtual_contrast.study.paths import unfinished_folder


class Reruns:
    """Made once all rules are known."""

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.of_unknown_origin: list[str] = []
        planned = {}
        rules = [rule for rule in workflow.rules if rule.script]
        scripts = [_beside(rule, rule.script) for rule in rules]
        for rule, script, hashes in zip(rules, scripts, cached_code_hashes(scripts), strict=True):
            planned[script_name(script)] = text_hash(hashes)
            # One param for each file, so that a dry run names the file that has changed.
            rule.set_params(*hashes, _environment_hash(_beside(rule, rule.conda_env)))
            if workflow.is_main_process:
                rule.set_input(partial(self._force_if_unsound, rule))
        if workflow.is_main_process:
            os.environ[PLANNED_CODE] = json.dumps(planned)

    def _force_if_unsound(self, rule: Any, wildcards: Any) -> list[str]:
        """Catch what Snakemake would take for up to date. An input function that adds no input."""
        outputs, _ = rule.expand_output(dict(wildcards))
        folder = unfinished_folder(Path(rule.log[0].apply_wildcards(dict(wildcards))))
        if not _all_exist(outputs):
            # Snakemake records a failed job as if it had run, and then lets what follows stand.
            if folder.exists():
                self.workflow.dag.forcefiles.update(outputs)
        elif reason := self._unrecorded(outputs, folder) or _missing_file(rule, wildcards):
            log.info("%s must run again: %s.", folder.name, reason)
            self.workflow.dag.forcefiles.update(outputs)
        return []

    def _unrecorded(self, outputs: Any, folder: Path) -> str | None:
        records = [self.workflow.persistence.metadata(path) for path in outputs]
        if (started := folder / "started").exists():
            if not all(record and record.endtime >= started.stat().st_mtime for record in records):
                return "the run was cut off before it recorded this job"
        elif not all(records):
            self.of_unknown_origin += outputs
            return "there is no record of how its results were made"
        return None

    def check_origins(self) -> None:
        """Neither trust results of unknown origin, nor overwrite them unasked."""
        with talking_to_user():
            asked = self.workflow.touch or self.workflow.dag_settings.forceall
            if self.of_unknown_origin and not asked:
                raise InputError(
                    f"the folder .snakemake has no record of {len(self.of_unknown_origin)} "
                    f"results, such as {self.of_unknown_origin[0]}. Bring it along with "
                    "`results`, or add --touch once to vouch for them, or --forceall to remake them"
                )

    def note_jobs(self) -> None:
        """Mark the jobs to come as unfinished, since one can fail before it could say so itself."""
        for job in self.workflow.dag.needrun_jobs():
            if job.log and not self.workflow.touch:
                unfinished_folder(Path(job.log[0])).mkdir(parents=True, exist_ok=True)

    def tidy(self) -> None:
        """Drop the checkpoints of jobs whose results are there, and on record."""
        dag = self.workflow.dag
        for job in dag.jobs:
            if job.log and (dag.finished(job) or not dag.needrun(job)) and _all_exist(job.output):
                shutil.rmtree(unfinished_folder(Path(job.log[0])), ignore_errors=True)


def _beside(rule: Any, path: str) -> Path:
    return Path(rule.basedir.get_path_or_uri(secret_free=True), path).resolve()


def _all_exist(paths: Any) -> bool:
    return all(Path(path).exists() for path in paths)


@cache
def _environment_hash(file: Path) -> str:
    """Snakemake's own hash changes with a comment, or with where environments are kept."""
    scripts = [each.read_text().splitlines() for each in file.parent.glob(f"{file.stem}.*.sh")]
    commands = [line for lines in scripts for line in lines if not line.startswith("#")]
    return f"envs/{file.name}@{text_hash(read_yaml(file), *commands)[:12]}"


def _missing_file(rule: Any, wildcards: Any) -> str | None:
    """A file for each case is a param, since planning takes quadratic time in a job's outputs."""
    files = rule.params.get("files", lambda _: [])(wildcards)
    return next((f"{path} is missing" for path in files if not Path(path).exists()), None)
