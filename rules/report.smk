rule metrics:
    input:
        store=lambda w: batch_of(
            "inputs", "targets", *(reading_of(w, with_image=True) or ["score"])
        ),
    output:
        out=directory("results/{study}/work/metrics/{method}/{batch}"),
    log:
        "results/{study}/logs/metrics-{method}-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/score_cases.py"


rule write_tables:
    input:
        lambda w: sum(method_results(w).values(), []),
    output:
        by_case="results/{study}/tables/cases.csv",
        summary="results/{study}/tables/summary.csv",
        losses="results/{study}/tables/losses.csv",
    log:
        "results/{study}/logs/tables.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        methods=method_results,
        cases=cases_of("test"),
        settings=setting("guard"),
        seed=seed_for("bootstrap"),
    script:
        "../scripts/write_tables.py"


rule report:
    input:
        pictured_files,
        thresholds=from_study(lambda s, w: f"results/{s.name}/guard/{s.methods[0]}/thresholds.json"),
        store=batches_of("test", "inputs", "targets"),
        cases="results/{study}/cases.csv",
        by_case="results/{study}/tables/cases.csv",
        summary="results/{study}/tables/summary.csv",
        losses="results/{study}/tables/losses.csv",
    output:
        report="results/{study}/report.html",
    log:
        "results/{study}/logs/report.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        file_hash(WORKFLOW / "src/virtual_contrast/report/report.html.j2"),
        study="{study}",
        scale=setting("scale"),
        phantoms=from_study(lambda study, w: study.uses_phantoms),
        method=from_study(lambda study, w: study.methods[0]),
    script:
        "../scripts/write_report.py"
