# What `virtual-contrast predict` runs in place of the Snakefile: the same rules, without training.

import pickle
from pathlib import Path

from virtual_contrast.cli.job_setup import prepare_jobs
from virtual_contrast.cli.reruns import Reruns
from virtual_contrast.cli.workflow import Studies

STUDIES, TASK = Studies.as_started(), pickle.loads(Path("task").read_bytes())
prepare_jobs(workflow)
(STUDY,), METHOD = STUDIES.values(), TASK.models.method
THRESHOLDS = TASK.models.thresholds and str(TASK.models.thresholds)


include: "common.smk"
include: "paths.smk"
include: "brain/preprocess.smk"
include: "brain/inference.smk"
include: "breast/preprocess.smk"
include: "breast/inference.smk"


STAGES = [f"images/{METHOD}", *(evidence_stages(STUDY, METHOD) if THRESHOLDS else ["inputs"])]
DELIVERED = [f"results/{STUDY.name}/work/delivered/{batch}" for batch in STUDY.batches]


rule deliver:
    input:
        store=batch_of(*STAGES),
    output:
        touch("results/{study}/work/delivered/{batch}"),
    log:
        "results/{study}/logs/write-{batch}.log",
    wildcard_constraints:
        study=EVERY,
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        cases=batch_cases,
        keys_of_cases=lambda w: TASK.keys,
        method=METHOD,
        kind=REFERENCE_IMAGES["null-image"][STUDY.settings.organ].kind,
        thresholds=lambda w: THRESHOLDS,
        folder=lambda w: str(TASK.folder),
    script:
        "../scripts/deliver.py"


rule summarise:
    input:
        DELIVERED,
    output:
        touch("results/{study}/work/summarised"),
    log:
        "results/{study}/logs/report.log",
    wildcard_constraints:
        study=EVERY,
    conda:
        "../envs/report.yaml"
    resources:
        **PLAIN,
    params:
        cases=lambda w: TASK.summarised,
        folder=lambda w: str(TASK.folder),
        models=lambda w: str(TASK.models.folder),
        method=METHOD,
        thresholds=lambda w: THRESHOLDS,
    script:
        "../scripts/summarise.py"


rule all:
    default_target: True
    input:
        f"results/{STUDY.name}/work/summarised" if TASK.summarised else DELIVERED,


RERUNS = Reruns(workflow)
