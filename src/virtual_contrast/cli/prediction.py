"""`virtual-contrast predict`: a study's own rules, run on the cases that are not yet done."""

import contextlib
import pickle
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from virtual_contrast.cli.released import provide_models
from virtual_contrast.cli.snakemake import call_snakemake
from virtual_contrast.cli.workflow import CHECKS, Studies
from virtual_contrast.data.cases import BadCases, Case
from virtual_contrast.data.store import Store
from virtual_contrast.errors import InputError, Problems
from virtual_contrast.files import file_hash
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log
from virtual_contrast.study.checks import check_images
from virtual_contrast.study.code import library_hash
from virtual_contrast.study.content import content_hashes
from virtual_contrast.study.delivery import Delivery
from virtual_contrast.study.manifest import identify_models
from virtual_contrast.study.methods import members_of
from virtual_contrast.study.prediction import FINDERS, Models, Task, case_key, plan_prediction
from virtual_contrast.study.settings import StudySettings
from virtual_contrast.study.study import NEW

# Cases are run in turns of this many bytes of scans, which bounds the disk space of their work.
TURN_BYTES = 2**29


def predict_cases(
    model: Path, data: Path, out: Path, method: str | None = None, options: Sequence[str] = ()
) -> None:
    models, delivery = Models.open(provide_models(model), method), Delivery(out.resolve())
    problems = Problems()
    try:
        found = FINDERS[models.card.organ](data)
    except BadCases as error:
        found = [case for case in error.cases if case.files]
        problems += error.problems
    cases = [replace(c, files={k: file.absolute() for k, file in c.files.items()}) for c in found]
    delivery.check_nothing_is_lost(cases)
    own = delivery.work.parent
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(FileLock(own / "lock", blocking=False))
        except Timeout:
            raise InputError(f"another prediction is already writing to {out}") from None
        settings, made_by = _settings_of(models, model, own / "models.json")
        content = content_hashes((f for c in cases for f in c.files.values()), own / "content.json")
        check_case, threads = CHECKS[settings.organ]
        planned = plan_prediction(settings, cases)
        with problems.about():
            check_images(planned, check_case, content, own / "checked.json", threads)
        problems.raise_any()

        keys = {case.name: case_key(case, content, made_by) for case in cases}
        records = Store([delivery.records])
        waiting = [case for case in cases if not delivery.is_done(records, case, keys[case.name])]
        log.info("%d of %d cases are already done.", len(cases) - len(waiting), len(cases))
        if others := sorted(set(records.cases) - keys.keys()):
            log.warning(
                "%s also holds %d cases of earlier runs, such as %s, which stay as they are.",
                *(out, len(others), others[0]),
            )
        turns = _in_turns(waiting)
        for turn in turns:
            work = delivery.work / text_hash(*((case.name, keys[case.name]) for case in turn))[:16]
            task = Task(models, delivery.folder, keys, cases if turn is turns[-1] else [])
            _run_turn(Studies.of(plan_prediction(settings, turn), content), task, work, options)
        shutil.rmtree(delivery.work)


def _settings_of(models: Models, given: Path, cache: Path) -> tuple[StudySettings, str]:
    """Also one hash of all that makes the results. Thresholds must be those of these models."""
    thresholds = Thresholds.read(models.thresholds) if models.thresholds else None
    settings = models.settings(guard={"score": thresholds.score if thresholds else "g"})
    members = members_of(settings, models.method)
    files = models.files(settings)
    hashes = content_hashes([*files, *models.descriptions()], cache)
    identity = identify_models((hashes[file] for file in files), models.method, members)
    made_by = text_hash(identity, *hashes.values(), library_hash())
    if models.card.phantoms:
        log.warning("These models have seen only phantoms, and say nothing about patients.")
    if not models.card.masks:
        log.warning("There will be no Guard map, which needs a study that has tumour masks.")
        return settings, made_by
    if not (thresholds and models.thresholds):
        log.warning(
            "There will be no Guard map, since %s has no thresholds. For those, run a study of "
            "your own labelled cases with `weights: %s`, and predict with its results.",
            models.method,
            given,
        )
        return settings, made_by
    if thresholds.models not in (None, identity):
        raise InputError(
            f"{models.thresholds} belongs to other models than those beside it; "
            "finish the study, and copy its models folder again"
        )
    return settings, text_hash(made_by, file_hash(models.thresholds))


def _in_turns(cases: Sequence[Case]) -> list[list[Case]]:
    turns: list[list[Case]] = [[]]
    size = 0
    for case in cases:
        if size > TURN_BYTES:
            turns.append([])
            size = 0
        turns[-1].append(case)
        files = (f for path in case.files.values() for f in (path, *path.glob("*")))
        size += sum(file.stat().st_size for file in files)
    return turns


def _run_turn(studies: Studies, task: Task, work: Path, options: Sequence[str]) -> None:
    """The folder `work` stays after a failure, so that the same turn resumes."""
    results = work / "results" / NEW
    (results / "work").mkdir(parents=True, exist_ok=True)
    for link in (results / "models", results / "work" / "plans"):
        link.unlink(missing_ok=True)
        link.symlink_to(task.models.folder)
    studies.save(work / "plan")
    (work / "task").write_bytes(pickle.dumps(task))
    arguments = [*options, f"--directory={work}"]
    if call_snakemake("rules/predict.smk", arguments, slurm=False, quiet=["rules", "host"]):
        raise InputError(f"the prediction stopped; its logs are in {results / 'logs'}")
    shutil.rmtree(work)
