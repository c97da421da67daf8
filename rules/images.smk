rule fuse:
    input:
        members=lambda w: batch_of(*(f"members/{name}" for name in member_weights(w))),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/fuse-{method}-{batch}.log",
    wildcard_constraints:
        method="|".join(MEMBER_WEIGHTS),
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        weights=lambda w: list(member_weights(w).values()),
    script:
        "../scripts/fuse.py"


rule reference_image:
    input:
        store=lambda w: batch_of(REFERENCE_IMAGES[w.method].stage),
    output:
        out=directory("results/{study}/work/images/{method}/{batch}"),
    log:
        "results/{study}/logs/copy-{method}-{batch}.log",
    wildcard_constraints:
        method="|".join(REFERENCE_IMAGES),
    conda:
        "../envs/core.yaml"
    resources:
        **PLAIN,
    params:
        kind=lambda w: REFERENCE_IMAGES[w.method].kind,
    script:
        "../scripts/copy_reference.py"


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
