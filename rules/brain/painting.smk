wildcard_constraints:
    study=TRAINED_BRAINS,


rule choose_strength:
    input:
        store=batches_of("val", "inputs", "targets", "prior", f"images/{UNPAINTED}"),
    output:
        model="results/{study}/models/painted.json",
    log:
        "results/{study}/logs/select-painted.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/brain/choose_strength.py"
