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
from virtual_contrast.data.cases import Case
from virtual_contrast.data.store import Store
from virtual_contrast.errors import InputError
from virtual_contrast.files import file_hash
from virtual_contrast.guard.thresholds import Thresholds
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log
from virtual_contrast.study.checks import check_images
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
    cases = [
        replace(case, files={key: file.absolute() for key, file in case.files.items()})
        for case in FINDERS[models.card.organ](data)
    ]
    _check_no_scan_is_inside(delivery.folder, cases)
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
        check_images(planned, check_case, content, own / "checked.json", threads)

        keys = {case.name: case_key(case, content, made_by) for case in cases}
        records = Store([delivery.records])
        waiting = [case for case in cases if not delivery.is_done(records, case, keys[case.name])]
        log.info("%d of %d cases are already done.", len(cases) - len(waiting), len(cases))
        turns = _in_turns(waiting)
        for turn in turns:
            work = delivery.work / text_hash(*((case.name, keys[case.name]) for case in turn))[:16]
            task = Task(models, delivery.folder, keys, cases if turn is turns[-1] else [])
            _run_turn(Studies.of(plan_prediction(settings, turn), content), task, work, options)
        shutil.rmtree(delivery.work)


def _check_no_scan_is_inside(out: Path, cases: Sequence[Case]) -> None:
    for case in cases:
        if any(file.resolve().is_relative_to(out) for file in case.files.values()):
            raise InputError(f"{out} holds the scans of case {case.name}; choose another --out")


def _settings_of(models: Models, given: Path, cache: Path) -> tuple[StudySettings, str]:
    """Also one hash of all that makes the results. Thresholds must be those of these models."""
    thresholds = Thresholds.read(models.thresholds) if models.thresholds else None
    settings = models.settings(guard={"score": thresholds.score if thresholds else "g"})
    members = members_of(settings, models.method) or {models.method: 1}
    identity = identify_models(content_hashes(models.files(settings), cache).values(), members)
    if models.card.phantoms:
        log.warning("These models have seen only phantoms, and say nothing about patients.")
    if not models.card.masks:
        log.warning("There will be no Guard map, which needs a study that has tumour masks.")
        return settings, identity
    if not (thresholds and models.thresholds):
        log.warning(
            "There will be no Guard map, since %s has no thresholds. For those, run a study of "
            "your own labelled cases with `weights: %s`, and predict with its results.",
            models.method,
            given,
        )
        return settings, identity
    if thresholds.models not in (None, identity):
        raise InputError(
            f"{models.thresholds} belongs to other models than those beside it; "
            "finish the study, and copy its models folder again"
        )
    return settings, text_hash(identity, file_hash(models.thresholds))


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
    if call_snakemake("rules/predict.smk", arguments, slurm=False, quiet=["all"]):
        raise InputError(f"the prediction stopped; its logs are in {results / 'logs'}")
    shutil.rmtree(work)
