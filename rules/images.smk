wildcard_constraints:
    study=EVERY,


rule reference_image:
    input:
        store=lambda w: batch_of(reference_of(w).stage),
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
        kind=lambda w: reference_of(w).kind,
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
        files=files_of(image_folder, batch_cases),
    script:
        "../scripts/export_images.py"
