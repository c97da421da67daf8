# Wildcards, and params that depend on the study. `cli/jobs.py` says how a rule becomes a call.

import re
from operator import attrgetter

from pydantic import BaseModel

from virtual_contrast.data.sequences import INPUTS, TARGETS
from virtual_contrast.files import file_hash
from virtual_contrast.hashing import seed_from
from virtual_contrast.report import ASSETS
from virtual_contrast.study.about import describe, figures_of, trainings
from virtual_contrast.study.methods import (
    BUILT_IN,
    MEMBER_WEIGHTS,
    NO_IMAGE,
    PAINTED,
    REFERENCE_IMAGES,
    UNPAINTED,
    model_of,
    prior_stages,
)
from virtual_contrast.study.paths import figure_file, image_file, map_file, phantom_folder
from virtual_contrast.study.study import group_of
from virtual_contrast.study.synthesisers import image_key

SYNTHESISERS = {name for study in STUDIES.values() for name in study.settings.synthesisers}
YODAS = "yoda(-base|-no-prior)?"
TRANSLATIONS = r"translation(-base|(-no-prior)?-\d+)"


def any_of(names):
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


wildcard_constraints:
    study=any_of(STUDIES),
    cohort=any_of({cohort for study in STUDIES.values() for cohort in study.cohorts}),
    batch=any_of({batch for study in STUDIES.values() for batch in study.batches}),
    method=any_of([*BUILT_IN, *SYNTHESISERS]),
    role="prior|score|reader",
    fold=r"\d+|all|second",
    run=r"\d+",
    variant="(-no-prior)?",
    fast="(-fast)?",
    second="(second-)?",


def from_study(read):
    """A function of the wildcards, from one of the study and the wildcards."""
    return lambda wildcards: read(STUDIES[wildcards.study], wildcards)


def setting(name):
    """A setting as plain data, since Snakemake compares nothing else with the last run."""

    def read(study, wildcards):
        value = attrgetter(name.format(**wildcards))(study.settings)
        return value.model_dump() if isinstance(value, BaseModel) else value

    return from_study(read)


def source_setting(name):
    """A setting that an external cohort has of its own."""
    return from_study(lambda study, w: getattr(study.source_of(group_of(w.batch)), name))


def seed_for(name):
    return from_study(lambda study, w: study.seed_of(name.format(**w)))


def cases_of(*groups):
    return from_study(lambda study, w: study.cases_of(*(group.format(**w) for group in groups)))


def batch_cases(wildcards):
    return STUDIES[wildcards.study].batches[wildcards.batch]


def content_of(cases, images):
    """Scans are params, not inputs, so that touching or moving them reruns nothing."""
    return lambda wildcards: STUDIES.content(cases(wildcards), images)


def member_weights(wildcards):
    return STUDIES[wildcards.study].members_of(wildcards.method)


def files_of(file_of, cases):
    return lambda w: [str(file_of(w.study, w.method, case.name)) for case in cases(w)]


def phantom_seeds(wildcards):
    study, cohort = STUDIES[wildcards.study], wildcards.external[1:]
    cases = study.cases_of(cohort) if cohort else study.cases_of("train", "val", "test")
    return {case.name: seed_from(study.settings.seed, case.name) for case in cases}


def phantom_visibility(wildcards):
    cohort = wildcards.external[1:]
    return STUDIES[wildcards.study].settings.external[cohort].visibility if cohort else 1


def growing(first, most):
    """More with each attempt, for jobs that may have to start anew."""
    return lambda w, attempt: max(min(attempt * first(w), most(w)), first(w))


TRAINING = {
    "mem_mb": setting("resources.memory_mb"),
    "gpu": setting("resources.gpu"),
    "runtime": setting("resources.training_minutes"),
}
INFERENCE = TRAINING | {"runtime": growing(setting("resources.minutes"), TRAINING["runtime"])}
PLAIN = INFERENCE | {"mem_mb": growing(lambda w: 4000, TRAINING["mem_mb"]), "gpu": 0}
