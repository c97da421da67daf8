# The files and folders that rules ask for.

WORK = "results/{study}/work"
PLANS = "results/{study}/work/plans"
MODELS = "results/{study}/models"
DESCRIPTIONS = [
    "spacing.json",
    *expand("{role}/{name}.json", role=["prior", "score", "reader"], name=["plans", "dataset"]),
]
TABLES = ["cases", "summary", "comparisons", "losses", "calibration_size", "external", "shift"]


def phantoms_if_used(wildcards):
    study, group = STUDIES[wildcards.study], group_of(wildcards.get("batch", "train-0"))
    cohort = group if group in study.settings.external else None
    return [str(phantom_folder(study.name, cohort))] if study.is_generated(group) else []


def batch_of(*stages):
    """The folders in which these stages keep this job's batch."""
    return [f"{WORK}/{stage}/{{batch}}" for stage in stages]


def folders(study, groups, *stages):
    """The folders in which these stages keep every batch of the groups."""
    batches = study.batches_of(*groups)
    return [f"results/{study.name}/work/{stage}/{batch}" for stage in stages for batch in batches]


def batches_of(groups, *stages):
    return from_study(
        lambda s, w: folders(s, groups.split(), *(each.format(**w) for each in stages))
    )


def learned_from(split, member):
    return lambda w: batches_of(split, "inputs", "targets", *prior_stages(member.format(**w)))(w)


def plans_of(role):
    return f"{PLANS}/{role}/plans.json"


def checkpoint_of(role, fold="all"):
    return f"{MODELS}/{role}/fold_{fold}/checkpoint_final.pth"


def prior_checkpoints(study, fast):
    folds = 1 if fast else study.settings.prior.folds
    return [checkpoint_of("prior", fold) for fold in range(folds)]


def models_behind(study, method):
    """Every model that a method's thresholds depend on."""
    members = study.members_of(method)
    files = [checkpoint_of("score"), *(f"{MODELS}/{model_of(name)}.pt" for name in members)]
    priors = prior_stages(*members) + ["prior"] * (study.settings.guard.score != "g")
    if method != NO_IMAGE:
        files.append(checkpoint_of("reader"))
    if method == PAINTED:
        files.append(f"{MODELS}/painted.json")
        priors.append("prior")
    return files + (prior_checkpoints(study, fast="prior" not in priors) if priors else [])


def measure_inputs(wildcards):
    stages = ["inputs", "targets", "score", "scores"]
    if wildcards.method != NO_IMAGE:
        stages += ["images/{method}", "reader/{method}"]
        if STUDIES[wildcards.study].settings.second_reader and group_of(wildcards.batch) == "test":
            stages.append("second-reader/{method}")
    return batch_of(*stages)


def map_inputs(wildcards):
    study, method, cohort = STUDIES[wildcards.study], wildcards.method, wildcards.cohort
    stages = ["inputs", "score", "scores"] + [f"reader/{method}"] * (method != NO_IMAGE)
    return folders(study, [cohort], *stages) + folders(
        study, ["test", cohort], f"measures/{method}"
    )


def measured(wildcards):
    """What tables are made of, by cohort and method. The test patients set all thresholds."""
    study = STUDIES[wildcards.study]

    def of(cohort, method):
        has_lpips = study.settings.lpips and method != NO_IMAGE
        own = folders(study, [cohort], "scores", *[f"lpips/{method}"] * bool(has_lpips))
        return own + folders(study, ["test", cohort], f"measures/{method}")

    return {c: {method: of(c, method) for method in study.methods(c)} for c in study.cohorts}


def written(study, methods, maps=True):
    """What says that these methods' images and maps have been written."""
    folder = f"results/{study.name}/work/written"
    for cohort in study.cohorts:
        for method in (each for each in study.methods(cohort) if each in methods):
            if method != NO_IMAGE:
                yield from (f"{folder}/images-{method}/{b}" for b in study.batches_of(cohort))
            if maps:
                yield f"{folder}/maps-{method}/{cohort}"


def table_files(study):
    names = TABLES + ["alarm_power"] * study.is_generated("test")
    return [f"results/{study.name}/tables/{name}.csv" for name in names]
