rule fuse:
    input:
        members=lambda w: batch_of(*(f"members/{name}" for name in member_weights(w))),
        priors=lambda w: batch_of(*prior_stages(*member_weights(w))),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/fuse-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(MEMBER_WEIGHTS.keys() - {PAINTED}),
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        weights=lambda w: list(member_weights(w).values()),
    script:
        "../scripts/fuse.py"


rule choose_strength:
    input:
        store=batches_of("val", "inputs", "targets", "prior", f"images/{UNPAINTED}"),
    output:
        model="results/{study}/models/painted.json",
    log:
        "results/{study}/logs/select-painted.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/choose_strength.py"


rule paint:
    input:
        model="results/{study}/models/painted.json",
        images=batch_of(f"images/{UNPAINTED}"),
        priors=batch_of("prior"),
    output:
        out=directory("results/{study}/work/images/painted/{batch}"),
    log:
        "results/{study}/logs/paint-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    script:
        "../scripts/paint.py"


rule reference_image:
    input:
        store=lambda w: batch_of(REFERENCE_IMAGES[w.method].stage),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/copy-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(REFERENCE_IMAGES),
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        kind=lambda w: REFERENCE_IMAGES[w.method].kind,
    script:
        "../scripts/copy_reference.py"


rule import_images:
    input:
        store=batch_of("inputs"),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/import-{method}-{batch}.log",
    wildcard_constraints:
        method=any_of(SYNTHESISERS),
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        lambda w: STUDIES.content(batch_cases(w), [image_key(w.method)]),
        cases=batch_cases,
        key=lambda w: image_key(w.method),
        rescale=from_study(lambda study, w: study.settings.synthesisers[w.method].rescale),
    script:
        "../scripts/import_images.py"


rule export_images:
    input:
        store=batch_of("inputs", "images/{method}"),
    output:
        touch("results/{study}/work/written/images-{method}/{batch}"),
    log:
        "results/{study}/logs/export-{method}-{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        files=files_of(image_file, batch_cases),
    script:
        "../scripts/export_images.py"
