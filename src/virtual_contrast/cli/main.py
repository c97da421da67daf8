"""The `virtual-contrast` command. Commands import what they need, so that `--help` is quick."""

import re
from pathlib import Path
from typing import Annotated

import typer

from virtual_contrast import __version__
from virtual_contrast.cli import guard, readers
from virtual_contrast.cli.console import talking_to_user

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(guard.app, name="guard")
app.add_typer(readers.app, name="reader-study")

StudyFile = Annotated[Path, typer.Argument(help="A study file.", show_default=False)]
Model = Annotated[
    Path,
    typer.Option(help="A trained study, its models folder, or Atharva-Rege/guide-guard."),
]
Method = Annotated[str | None, typer.Option(help="By default, the first of the study.")]
Slurm = Annotated[bool, typer.Option("--slurm", help="Submit the jobs to a Slurm cluster.")]
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
DRY_RUN = re.compile(r"--dry-?run|-[pFfk]*n[a-zA-Z]*")
STOPS_EARLY = re.compile(
    r"preprocess|priors|models|images|guard|tables|results/.*|--(touch|until|omit|list|conda-c).*"
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"virtual-contrast {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Contrast-enhanced MRI from scans without gadolinium. For research, not for clinical use."""


@app.command(context_settings=PASS_ON)
def demo(context: typer.Context, slurm: Slurm = False) -> None:
    """Run the whole workflow on generated phantoms. Further options go to Snakemake."""
    from virtual_contrast.study.configuration import WORKFLOW

    study(WORKFLOW / "config" / "config.yaml", context, slurm)


@app.command(context_settings=PASS_ON)
def study(config: StudyFile, context: typer.Context, slurm: Slurm = False) -> None:
    """Run the studies of a file, into ./results. Further targets and options go to Snakemake."""
    from virtual_contrast.cli.snakemake import call_snakemake
    from virtual_contrast.study.configuration import read_yaml, studies_in

    with talking_to_user():
        studies = studies_in(read_yaml(config))
    dry_run = any(map(DRY_RUN.fullmatch, context.args))
    # Each job's files would drown its progress; in a dry run they come with the reasons.
    quiet = [] if dry_run else ["--quiet", "rules", "host"]
    arguments = [*context.args, "--configfile", str(config.resolve())]
    status = call_snakemake("Snakefile", arguments, slurm, quiet)
    if status or dry_run or any(map(STOPS_EARLY.fullmatch, context.args)):
        raise typer.Exit(status)
    for name in studies:
        _say_verdicts(Path("results", name, "tables", "shift.csv"))
        if (report := Path("results", name, "report.html")).exists():
            print(f"Report: {report.resolve()}")


@app.command(context_settings=PASS_ON)
def predict(
    model: Model,
    cases: Annotated[Path, typer.Option(help="A folder or a sheet of scans, or one breast scan.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write into.")],
    context: typer.Context,
    method: Method = None,
) -> None:
    """Make images and Guard's maps of new scans. Further options go to Snakemake."""
    from virtual_contrast.cli.prediction import predict_cases

    with talking_to_user():
        predict_cases(model, cases, out, method, context.args)
    if any(map(DRY_RUN.fullmatch, context.args)):
        return
    _say_verdicts(out / "shift.csv")
    print(f"Report: {(out / 'report.html').resolve()}")


@app.command()
def export(
    model: Model,
    out: Annotated[Path, typer.Option(file_okay=False, help="A new or empty folder.")],
    method: Method = None,
    input_folder: Annotated[
        str, typer.Option(help="Its name below /input/images.")
    ] = "pre-contrast-dce-mri-slice-breast",
    output_folder: Annotated[
        str, typer.Option(help="Its name below /output/images.")
    ] = "synthetic-contrast-dce-mri-slice-breast",
) -> None:
    """Write a breast method as a folder from which to build a Grand Challenge container."""
    from virtual_contrast.breast.challenge.export import export_container

    with talking_to_user():
        export_container(model, method, input_folder, output_folder, out)
    print(f"Exported to {out}. Its README.md says how to build and try the container.")


def _say_verdicts(table: Path) -> None:
    from virtual_contrast.guard.alarm import Verdict

    if table.exists():
        for cohort, verdict in Verdict.read_all(table).items():
            print(f"Shift alarm, cohort {cohort}: {verdict}")


@app.command()
def check(config: StudyFile) -> None:
    """Read every input of a study file, and list its problems."""
    from virtual_contrast.cli.workflow import Studies
    from virtual_contrast.study.configuration import read_yaml

    with talking_to_user(as_table=True):
        studies = Studies.plan(read_yaml(config))
        studies.check()
    for name, planned in studies.items():
        counts = ", ".join(f"{count} {group}" for group, count in planned.counts().items())
        print(f"Study {name} is ready: {counts} cases.")
