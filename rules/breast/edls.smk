wildcard_constraints:
    study=TRAINED_BREASTS,


rule train_edls_areas:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
    output:
        model="results/{study}/models/edls-areas.pt",
        curve="results/{study}/work/losses/edls-areas.csv",
    log:
        "results/{study}/logs/train-edls-areas.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        gan=setting("edls.areas"),
        threshold=setting("edls.threshold"),
        seed=seed_for("edls-areas"),
    script:
        "../../scripts/breast/train_areas.py"


rule train_edls:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
        areas="results/{study}/models/edls-areas.pt",
    output:
        model="results/{study}/models/edls.pt",
        curve="results/{study}/work/losses/edls.csv",
    log:
        "results/{study}/logs/train-edls.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        gan=setting("edls.synthesis"),
        image_weight=setting("edls.image_weight"),
        supervision_weight=setting("edls.supervision_weight"),
        seed=seed_for("edls"),
    script:
        "../../scripts/breast/train_edls.py"


rule train_baseline:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
        pretrained=lambda w: [f"{WORK}/lpips-vgg.pt"] * (w.method == "dc2anet"),
    output:
        model="results/{study}/models/{method}.pt",
        curve="results/{study}/work/losses/{method}.csv",
    log:
        "results/{study}/logs/train-{method}.log",
    wildcard_constraints:
        method=any_of(BASELINES),
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        method="{method}",
        gan=setting("baselines"),
        seed=seed_for("{method}"),
    script:
        "../../scripts/breast/train_baseline.py"
