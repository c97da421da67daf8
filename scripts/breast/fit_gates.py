from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.breast.hybrid.fitting import fit_gates

    run(fit_gates)
