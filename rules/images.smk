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
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("fuse"),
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
    threads: 1
    resources:
        mem_mb=MEMORY_MB,
        gpu=0,
    params:
        code_of("copy_reference"),
        kind=lambda w: REFERENCE_IMAGES[w.method].kind,
    script:
        "../scripts/copy_reference.py"


# Outputs cannot depend on wildcards, so each batch has a rule that names its cases.
for study in STUDIES.values():
    for batch in study.batches_of("test"):

        rule:
            name:
                f"export_{study.name}_{batch}"
            input:
                store=expand(batch_of("inputs", "images/{{method}}"), study=study.name, batch=batch),
            output:
                images=image_files(study, "{method}", study.batches[batch]),
            log:
                f"results/{study.name}/logs/export-{{method}}-{batch}.log",
            conda:
                "../envs/core.yaml"
            threads: 1
            resources:
                mem_mb=MEMORY_MB,
                gpu=0,
            params:
                code_of("export_images"),
            script:
                "../scripts/export_images.py"
