# virtual-contrast: contrast-enhanced MRI from scans taken without gadolinium.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(workflow.basedir, "src")))

from virtual_contrast.cli.job_setup import prepare_jobs
from virtual_contrast.cli.reruns import Reruns
from virtual_contrast.cli.workflow import studies_for

# A user's file replaces the demo, which Snakemake would merge it into.
if not workflow.overwrite_configfiles:

    configfile: Path(workflow.basedir, "config", "config.yaml")


STUDIES = studies_for(workflow)
prepare_jobs(workflow)


include: "rules/common.smk"
include: "rules/paths.smk"
include: "rules/targets.smk"
include: "rules/cases.smk"
include: "rules/adoption.smk"
include: "rules/nnunet.smk"
include: "rules/brain/preprocess.smk"
include: "rules/brain/plans.smk"
include: "rules/brain/yoda.smk"
include: "rules/brain/translation.smk"
include: "rules/brain/painting.smk"
include: "rules/brain/inference.smk"
include: "rules/brain/evaluation.smk"
include: "rules/breast/preprocess.smk"
include: "rules/breast/segmenters.smk"
include: "rules/breast/hybrid.smk"
include: "rules/breast/edls.smk"
include: "rules/breast/inference.smk"
include: "rules/breast/evaluation.smk"
include: "rules/images.smk"
include: "rules/guard.smk"
include: "rules/tables.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.tables.input,
        expand("results/{study}/report.html", study=STUDIES),


RERUNS = Reruns(workflow)


# Not a rule: training must wait for the check of a new test case, but not rerun after it.
onstart:
    RERUNS.check_origins()
    STUDIES.start()
    RERUNS.note_jobs()


onsuccess:
    RERUNS.tidy()


onerror:
    RERUNS.tidy()
