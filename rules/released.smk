# What is run in place of the Snakefile to convert the authors' weights, which `source` links to.

import os

from virtual_contrast.cli.reruns import Reruns
from virtual_contrast.cli.job_setup import prepare_jobs

prepare_jobs(workflow)


rule convert_released:
    output:
        out=directory("results/released/models"),
    log:
        "results/released/logs/weights.log",
    conda:
        "../envs/yoda.yaml"
    resources:
        gpu=0,
    params:
        source=lambda w: os.path.realpath("source"),
    script:
        "../scripts/brain/convert_released.py"


RERUNS = Reruns(workflow)
