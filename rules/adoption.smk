wildcard_constraints:
    study=ADOPTING,


rule adopt:
    """A copy, so that the study's own models folder is whole."""
    input:
        # nnU-Net reads its plans together with the data set's description.
        lambda w: [f"{PLANS}/{w.file.replace('plans', 'dataset')}"] * w.file.endswith("plans.json"),
    output:
        copies=["results/{study}/{folder}/{file}"],
    log:
        "results/{study}/logs/adopt/{folder}/{file}.log",
    wildcard_constraints:
        folder="models|work/plans",
        file=any_of({file for study in STUDIES.values() for file in adopted_files(study.settings)}),
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        lambda w: STUDIES.content_of(adopted_from(w)),
        sources=lambda w: [str(adopted_from(w))],
    script:
        "../scripts/copy_files.py"
