# Paths and params that depend on the study. `cli/jobs.py` says how a rule becomes a call.

import re
from operator import attrgetter

from pydantic import BaseModel

from virtual_contrast.data.sequences import INPUTS, TARGETS
from virtual_contrast.files import file_hash
from virtual_contrast.hashing import seed_from
from virtual_contrast.study.configuration import WORKFLOW
from virtual_contrast.study.methods import MEMBER_WEIGHTS, NO_IMAGE, REFERENCE_IMAGES
from virtual_contrast.study.paths import image_file, map_file

WORK = "results/{study}/work"
PLANS = "results/{study}/work/plans"
MODELS = "results/{study}/models"
DESCRIPTIONS = [
    "spacing.json",
    *expand("{role}/{name}.json", role=["prior", "score", "reader"], name=["plans", "dataset"]),
]


wildcard_constraints:
    study="|".join(map(re.escape, STUDIES)),
    batch=r"(train|val|test)-\d+",
    method="|".join([*MEMBER_WEIGHTS, *REFERENCE_IMAGES, NO_IMAGE]),
    role="prior|score|reader",
    fold=r"\d+|all",
    run=r"\d+",
    fast="(-fast)?",


def from_study(read):
    """A function of the wildcards, from one of the study and the wildcards."""
    return lambda wildcards: read(STUDIES[wildcards.study], wildcards)


def setting(name):
    """A setting as plain data, since Snakemake compares nothing else with the last run."""

    def read(study, wildcards):
        value = attrgetter(name.format(**wildcards))(study.settings)
        return value.model_dump() if isinstance(value, BaseModel) else value

    return from_study(read)


def seed_for(name):
    return from_study(lambda study, w: seed_from(study.settings.seed, name.format(**w)))


def cases_of(*splits):
    return from_study(lambda study, w: study.cases_of(*splits))


def batch_cases(wildcards):
    return STUDIES[wildcards.study].batches[wildcards.batch]


def content_of(cases, images):
    """Scans are params, not inputs, so that touching or moving them reruns nothing."""
    return lambda wildcards: STUDIES.content(cases(wildcards), images)


def phantoms_if_used(wildcards):
    study = STUDIES[wildcards.study]
    return [f"results/{study.name}/phantoms"] if study.uses_phantoms else []


def batch_of(*stages):
    """The folders in which these stages keep this job's batch."""
    return [f"{WORK}/{stage}/{{batch}}" for stage in stages]


def batches_of(splits, *stages):
    """The folders in which these stages keep every batch of the splits."""
    return from_study(
        lambda study, w: [
            folder.format(**w, batch=batch)
            for folder in batch_of(*stages)
            for batch in study.batches_of(*splits.split())
        ]
    )


def reading_of(wildcards, with_image=False):
    """The stage of a method's reader maps, and of its images. `no-image` has neither."""
    stages = ["reader", "images"] if with_image else ["reader"]
    return [] if wildcards.method == NO_IMAGE else [f"{stage}/{{method}}" for stage in stages]


def plans_of(role):
    return f"{PLANS}/{role}/plans.json"


def checkpoint_of(role, fold="all"):
    return f"{MODELS}/{role}/fold_{fold}/checkpoint_final.pth"


def prior_checkpoints(study, fast):
    folds = 1 if fast else study.settings.prior.folds
    return [checkpoint_of("prior", fold) for fold in range(folds)]


def member_weights(wildcards):
    return STUDIES[wildcards.study].members_of(wildcards.method)


def models_behind(study, method):
    """Every model that a method's thresholds depend on."""
    files = [checkpoint_of("score")]
    if method != NO_IMAGE:
        files.append(checkpoint_of("reader"))
    if members := study.members_of(method):
        files += prior_checkpoints(study, fast="yoda-fast" in members)
        files += [f"{MODELS}/{name.removesuffix('-fast')}.pt" for name in members]
    return files


def files_of(file_of, cases):
    return lambda w: [str(file_of(w.study, w.method, case.name)) for case in cases(w)]


def method_results(wildcards):
    """Each method's folders of metrics and curves."""
    return {
        method: batches_of("test", f"metrics/{method}", f"curves/{method}")(wildcards)
        for method in STUDIES[wildcards.study].methods
    }


def pictured_files(wildcards):
    """The report shows cases of a study's first method."""
    study = STUDIES[wildcards.study]
    method = study.methods[0]
    return [
        *(
            f"results/{study.name}/work/written/images-{method}/{b}"
            for b in study.batches_of("test")
        ),
        f"results/{study.name}/work/written/maps-{method}",
    ]


# After a time limit, a training resumes. Other jobs may have to start anew, and get more time.
INFERENCE = {
    "mem_mb": setting("resources.memory_mb"),
    "gpu": setting("resources.gpu"),
    "runtime": lambda w, attempt: attempt * setting("resources.minutes")(w),
}
TRAINING = INFERENCE | {"runtime": setting("resources.training_minutes")}
PLAIN = INFERENCE | {"mem_mb": 4000, "gpu": 0}
