wildcard_constraints:
    study=EVERY,


rule report:
    input:
        from_study(lambda study, w: shown_in_report(study)),
        tables=from_study(lambda study, w: table_files(study)),
        thresholds=from_study(lambda study, w: thresholds_of(study, study.methods()[0])),
        curves=from_study(
            lambda s, w: [f"results/{s.name}/work/losses/{n}.csv" for n in trainings(s)]
        ),
        store=from_study(lambda study, w: pictured(study)),
    output:
        report="results/{study}/report.html",
    log:
        "results/{study}/logs/report.log",
    conda:
        "../envs/report.yaml"
    resources:
        **PLAIN,
    params:
        [file_hash(path) for path in sorted(ASSETS.iterdir())],
        about=from_study(lambda study, w: describe(study, STUDIES.hashes(study))),
        files=from_study(lambda s, w: [str(figure_file(s.name, name)) for name in figures_of(s)]),
    script:
        "../scripts/write_report.py"
