wildcard_constraints:
    study=BREASTS,


rule import_breast_images:
    input:
        store=batch_of("inputs"),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/import-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(SYNTHESISERS),
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        lambda w: STUDIES.content(batch_cases(w), [re.escape(image_key(w.method))]),
        cases=batch_cases,
        key=lambda w: image_key(w.method),
    script:
        "../../scripts/breast/import_images.py"


rule measure_breast:
    input:
        store=measure_inputs,
    output:
        out=directory("results/{study}/work/measures/{method}/{batch}"),
    log:
        "results/{study}/logs/measure-{method}-{batch}.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/breast/measure_cases.py"


rule breast_lpips:
    input:
        weights=lambda w: backbone_of(w)[0],
        store=batch_of("inputs", "targets", "images/{method}"),
    output:
        out=directory("results/{study}/work/lpips/{method}/{batch}"),
    log:
        "results/{study}/logs/lpips-{method}-{batch}.log",
    conda:
        "../../envs/perception.yaml"
    threads: setting("resources.threads")
    resources:
        **INFERENCE,
    script:
        "../../scripts/breast/measure_lpips.py"


rule radiomics:
    input:
        store=batch_of("inputs", "targets", "images/{method}"),
    output:
        out=directory("results/{study}/work/radiomics/{method}/{batch}"),
    log:
        "results/{study}/logs/radiomics-{method}-{batch}.log",
    conda:
        "../../envs/radiomics.yaml"
    resources:
        **PLAIN,
    params:
        held_out=lambda w: group_of(w.batch) != "train",
    script:
        "../../scripts/breast/extract_features.py"


rule measure_cohort:
    input:
        lambda w: sum(
            [*radiomics_of("train")(w).values(), *radiomics_of("{cohort}")(w).values()], []
        ),
    output:
        rows="results/{study}/work/cohorts/{cohort}.json",
    log:
        "results/{study}/logs/cohort-{cohort}.log",
    conda:
        "../../envs/radiomics.yaml"
    resources:
        **PLAIN,
    params:
        cases=cases_of("{cohort}"),
        training=radiomics_of("train"),
        stores=radiomics_of("{cohort}"),
        seed=seed_for("bootstrap"),
    script:
        "../../scripts/breast/measure_cohort.py"


rule rank:
    input:
        summary="results/{study}/tables/summary.csv",
    output:
        table="results/{study}/tables/ranking.csv",
    log:
        "results/{study}/logs/ranking.log",
    conda:
        "../../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/breast/write_ranking.py"


rule anova:
    input:
        cases="results/{study}/tables/cases.csv",
    output:
        anova="results/{study}/tables/anova.csv",
        pairs="results/{study}/tables/pairwise.csv",
    log:
        "results/{study}/logs/anova.log",
    conda:
        "../../envs/report.yaml"
    resources:
        **PLAIN,
    script:
        "../../scripts/breast/write_anova.py"
