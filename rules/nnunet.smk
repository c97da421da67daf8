wildcard_constraints:
    study=TRAINED,


rule train_nnunet:
    input:
        dataset="results/{study}/work/nnunet/{role}",
    output:
        checkpoint=checkpoint_of("{role}", "{fold}"),
        curve="results/{study}/work/losses/{role}-{fold}.csv",
    log:
        "results/{study}/logs/train-{role}-{fold}.log",
    priority: priority_of_role
    conda:
        "../envs/nnunet.yaml"
    threads: setting("resources.threads")
    resources:
        **TRAINING,
    params:
        fold=lambda w: "all" if w.fold == "second" else w.fold,
        schedule=setting("{role}.training"),
        seed=seed_for("{role}-{fold}"),
    script:
        "../scripts/train_nnunet.py"
