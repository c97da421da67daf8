# Wildcards, and params that depend on the study. `cli/jobs.py` says how a rule becomes a call.

import re
from operator import attrgetter

from pydantic import BaseModel

from virtual_contrast.data.sequences import INPUTS, TARGETS
from virtual_contrast.files import file_hash
from virtual_contrast.hashing import seed_from
from virtual_contrast.report import ASSETS
from virtual_contrast.study.about import describe, figures_of, measures_alarm, trainings
from virtual_contrast.study.card import Card
from virtual_contrast.study.methods import (
    BASELINES,
    BREAST_FILES,
    BUILT_IN,
    HYBRID_NETWORKS,
    MEMBER_WEIGHTS,
    NO_IMAGE,
    ORACLE,
    PAINTED,
    REFERENCE_IMAGES,
    UNPAINTED,
    prior_stages,
    priors_of,
)
from virtual_contrast.study.model_files import (
    descriptions,
    guard_files,
    nnunet_file,
    prior_files,
    study_files,
)
from virtual_contrast.study.adoption import adopted_files
from virtual_contrast.study.paths import figure_file, image_folder, map_folder, phantom_folder
from virtual_contrast.study.study import group_of
from virtual_contrast.study.synthesisers import image_key

SYNTHESISERS = {name for study in STUDIES.values() for name in study.settings.synthesisers}
YODAS = "yoda(-base|-no-prior)?"
TRANSLATIONS = r"translation(-base|(-no-prior)?-\d+)"


def any_of(names):
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


def studies_of(*organs, trained=False):
    chosen = (study for study in STUDIES.values() if study.settings.organ in organs)
    return any_of(study.name for study in chosen if study.trains or not trained)


# Each file of rules starts by saying which studies it serves. Earlier rules keep their constraint.
EVERY, TRAINED = studies_of("brain", "breast"), studies_of("brain", "breast", trained=True)
BRAINS, TRAINED_BRAINS = studies_of("brain"), studies_of("brain", trained=True)
BREASTS, TRAINED_BREASTS = studies_of("breast"), studies_of("breast", trained=True)
ADOPTING = any_of(study.name for study in STUDIES.values() if study.settings.weights)


wildcard_constraints:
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


def reference_of(wildcards):
    return REFERENCE_IMAGES[wildcards.method][STUDIES[wildcards.study].settings.organ]


def files_of(folder_of, cases):
    return from_study(
        lambda s, w: [f"{folder_of(s.name, w.method)}/{case.name}{s.suffix}" for case in cases(w)]
    )


def phantom_seeds(wildcards):
    study, cohort = STUDIES[wildcards.study], wildcards.external[1:]
    cases = study.cases_of(cohort) if cohort else study.cases_of("train", "val", "test")
    return {case.name: seed_from(study.settings.seed, case.name) for case in cases}


def phantom_visibility(wildcards):
    cohort = wildcards.external[1:]
    return STUDIES[wildcards.study].settings.external[cohort].visibility if cohort else 1


def priority_of_role(wildcards):
    """Trainings have 1. The longest chain has 2: preprocessing, the prior, the 2.5D member."""
    return 2 if wildcards.role == "prior" else 1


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
