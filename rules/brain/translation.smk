wildcard_constraints:
    study=TRAINED_BRAINS,


rule plan_translation:
    input:
        store=batches_of("train", "inputs"),
    output:
        plan="results/{study}/work/translation-plan.json",
    log:
        "results/{study}/logs/plan-translation.log",
    priority: 1
    conda:
        "../../envs/translation.yaml"
    resources:
        **PLAIN,
    params:
        network=setting("translation.network"),
    script:
        "../../scripts/brain/plan_translation.py"


rule train_translation_base:
    input:
        store=batches_of("train", "inputs", "targets"),
        plan="results/{study}/work/translation-plan.json",
    output:
        out=directory("results/{study}/work/snapshots/translation-base"),
        curve="results/{study}/work/losses/translation-base.csv",
    log:
        "results/{study}/logs/train-translation-base.log",
    priority: 1
    conda:
        "../../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        schedule=setting("translation.base"),
        seed=seed_for("translation-base"),
    script:
        "../../scripts/brain/train_translation.py"


rule fine_tune_translation:
    input:
        store=learned_from("train", "translation{variant}"),
        plan="results/{study}/work/translation-plan.json",
        base="results/{study}/work/snapshots/translation-base",
    output:
        out=directory("results/{study}/work/snapshots/translation{variant}-{run}"),
        curve="results/{study}/work/losses/translation{variant}-{run}.csv",
    log:
        "results/{study}/logs/train-translation{variant}-{run}.log",
    priority: 1
    conda:
        "../../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        schedule=setting("translation.fine_tuning"),
        guidance=setting("translation.guidance"),
        seed=seed_for("translation{variant}-{run}"),
    script:
        "../../scripts/brain/train_translation.py"


rule select_translation:
    input:
        store=learned_from("val", "{member}"),
        snapshots="results/{study}/work/snapshots/{member}",
    output:
        model="results/{study}/models/{member}.pt",
    log:
        "results/{study}/logs/select-{member}.log",
    wildcard_constraints:
        member=TRANSLATIONS,
    conda:
        "../../envs/translation.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        tile_steps=setting("translation.tile_steps"),
    script:
        "../../scripts/brain/select_translation.py"
