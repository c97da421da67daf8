# The files and folders that rules ask for.

WORK = "results/{study}/work"
PLANS = "results/{study}/work/plans"
MODELS = "results/{study}/models"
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


def in_models(files):
    return [f"{MODELS}/{file}" for file in files]


def checkpoint_of(role, fold="all"):
    return f"{MODELS}/{nnunet_file(role, fold)}"


def adopted_from(wildcards):
    return STUDIES[wildcards.study].settings.weights / wildcards.file


def backbone_of(wildcards):
    backbone = STUDIES[wildcards.study].settings.lpips
    return [f"{WORK}/lpips-{backbone}.pt"] if backbone else []


def priors_taken(wildcards):
    return batch_of(*priors_of(STUDIES[wildcards.study].settings, wildcards.method))


def evidence_stages(study, method):
    """What Guard's map is made from."""
    if not study.settings.masks:
        return ["inputs"]
    scores = ["score"] * (study.settings.organ == "brain") + ["scores"]
    return ["inputs", *scores] + [f"reader/{method}"] * (method != NO_IMAGE)


def measure_inputs(wildcards):
    stages = ["targets", *evidence_stages(STUDIES[wildcards.study], wildcards.method)]
    if wildcards.method != NO_IMAGE:
        stages.append("images/{method}")
        if STUDIES[wildcards.study].settings.second_reader and group_of(wildcards.batch) == "test":
            stages.append("second-reader/{method}")
    return batch_of(*stages)


def map_inputs(wildcards):
    study, method, cohort = STUDIES[wildcards.study], wildcards.method, wildcards.cohort
    stages = evidence_stages(study, method)
    return folders(study, [cohort], *stages) + folders(
        study, ["test", cohort], f"measures/{method}"
    )


def measured(wildcards):
    """What tables are made of, by cohort and method. The test patients set all thresholds."""
    study = STUDIES[wildcards.study]

    def of(cohort, method):
        has_lpips = study.settings.lpips and method != NO_IMAGE
        own = folders(
            study,
            [cohort],
            *["scores"] * study.settings.masks,
            *[f"lpips/{method}"] * bool(has_lpips),
        )
        return own + folders(study, ["test", cohort], f"measures/{method}")

    return {c: {method: of(c, method) for method in study.methods(c)} for c in study.cohorts}


def radiomics_of(group):
    """By method. The classifiers learn from the training cases' real images."""

    def stores(study, wildcards):
        own = group.format(**wildcards)
        methods = REFERENCE_IMAGES if own == "train" else study.image_methods(own)
        return {method: folders(study, [own], f"radiomics/{method}") for method in methods}

    return from_study(stores)


def cohort_metrics(study):
    cohorts = study.cohorts if study.settings.organ == "breast" and study.settings.masks else []
    return [f"results/{study.name}/work/cohorts/{cohort}.json" for cohort in cohorts]


def thresholds_of(study, *methods):
    files = [f"results/{study.name}/guard/{method}/thresholds.json" for method in methods]
    return files * study.settings.masks


def shown_in_report(study):
    """The first method's images and maps, and for the breast's error maps, every method's images."""
    others = study.methods() if study.settings.organ == "breast" else []
    return [*written(study, study.methods()[:1]), *written(study, others, maps=False)]


def pictured(study):
    stores = folders(study, study.cohorts, "inputs", "targets")
    if study.settings.organ == "breast":
        stores += folders(study, ["train", "val"], "targets")
        stores += folders(study, study.cohorts, *["prior"] * study.settings.masks)
        stores += folders(study, ["test"], *["images/hybrid"] * ("hybrid" in study.methods()))
    return stores


def written(study, methods, maps=True):
    """What says that these methods' images and maps have been written."""
    folder = f"results/{study.name}/work/written"
    for cohort in study.cohorts:
        for method in (each for each in study.methods(cohort) if each in methods):
            if method != NO_IMAGE:
                yield from (f"{folder}/images-{method}/{b}" for b in study.batches_of(cohort))
            if maps and study.settings.masks:
                yield f"{folder}/maps-{method}/{cohort}"


def table_files(study):
    names = TABLES + ["alarm_power"] * measures_alarm(study)
    names += ["anova", "pairwise"] * (study.settings.organ == "breast")
    names += ["ranking"] * bool(cohort_metrics(study))
    return [f"results/{study.name}/tables/{name}.csv" for name in names]
