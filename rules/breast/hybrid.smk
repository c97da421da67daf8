wildcard_constraints:
    study=TRAINED_BREASTS,


rule train_unet:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
    output:
        model="results/{study}/models/unet.pt",
        curve="results/{study}/work/losses/unet.csv",
    log:
        "results/{study}/logs/train-unet.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        network=setting("unet.network"),
        schedule=setting("unet.training"),
        seed=seed_for("unet"),
    script:
        "../../scripts/breast/train_unet.py"


rule train_contrast_refiner:
    input:
        store=batches_of("train", "inputs", "targets", "prior"),
        validation=batches_of("val", "inputs", "targets", "prior"),
        base="results/{study}/models/unet.pt",
    output:
        model="results/{study}/models/contrast-refiner.pt",
        curve="results/{study}/work/losses/contrast-refiner.csv",
    log:
        "results/{study}/logs/train-contrast-refiner.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        role="contrast",
        network=setting("refiners.network"),
        schedule=setting("refiners.contrast"),
        seed=seed_for("contrast-refiner"),
    script:
        "../../scripts/breast/train_refiner.py"


rule train_tumour_refiner:
    input:
        store=batches_of("train", "inputs", "targets", "prior"),
        validation=batches_of("val", "inputs", "targets", "prior"),
        base="results/{study}/models/unet.pt",
        start="results/{study}/models/contrast-refiner.pt",
    output:
        model="results/{study}/models/tumour-refiner.pt",
        curve="results/{study}/work/losses/tumour-refiner.csv",
    log:
        "results/{study}/logs/train-tumour-refiner.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        role="tumour",
        network=setting("refiners.network"),
        schedule=setting("refiners.tumour"),
        seed=seed_for("tumour-refiner"),
    script:
        "../../scripts/breast/train_refiner.py"


rule train_pix2pixhd_base:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
    output:
        model="results/{study}/work/snapshots/pix2pixhd-base.pt",
        curve="results/{study}/work/losses/pix2pixhd-base.csv",
    log:
        "results/{study}/logs/train-pix2pixhd-base.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        generator=setting("pix2pixhd.generator"),
        discriminator=setting("pix2pixhd.discriminator"),
        schedule=setting("pix2pixhd.base"),
        seed=seed_for("pix2pixhd-base"),
    script:
        "../../scripts/breast/train_pix2pixhd.py"


rule fine_tune_pix2pixhd:
    input:
        store=batches_of("train", "inputs", "targets"),
        validation=batches_of("val", "inputs", "targets"),
        start="results/{study}/work/snapshots/pix2pixhd-base.pt",
    output:
        model="results/{study}/models/pix2pixhd.pt",
        curve="results/{study}/work/losses/pix2pixhd.csv",
    log:
        "results/{study}/logs/train-pix2pixhd.log",
    priority: 1
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        generator=setting("pix2pixhd.generator"),
        discriminator=setting("pix2pixhd.discriminator"),
        schedule=setting("pix2pixhd.fine_tuning"),
        seed=seed_for("pix2pixhd"),
    script:
        "../../scripts/breast/train_pix2pixhd.py"


rule fit_gates:
    input:
        store=batches_of("val", "inputs", "targets", "prior"),
        models=in_models(HYBRID_NETWORKS),
        lpips=backbone_of,
    output:
        gates="results/{study}/models/{method}.json",
    log:
        "results/{study}/logs/select-{method}.log",
    wildcard_constraints:
        method="hybrid(-oracle)?",
    conda:
        "../../envs/breast.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    params:
        oracle=lambda w: w.method == ORACLE,
    script:
        "../../scripts/breast/fit_gates.py"
