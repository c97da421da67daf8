from virtual_contrast.cli.jobs import job

with job(globals()["snakemake"]) as run:
    from virtual_contrast.evaluation.alarm_power import write_alarm_power

    run(write_alarm_power)
