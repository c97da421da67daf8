"""Where a study's results lie, as far as the library must know."""

from pathlib import Path

NVIDIA_DRIVER = Path("/dev/nvidiactl")
# What all projects share: conda, environments, released weights.
USER_CACHE = Path.home() / ".cache" / "virtual-contrast"
# What may be deleted at any time: hashes of the scans, and locks.
CACHE = Path(".snakemake", "virtual-contrast")


def image_folder(study: str, method: str) -> Path:
    return Path("results", study, "images", method)


def map_folder(study: str, method: str) -> Path:
    return Path("results", study, "guard", method, "maps")


def split_file(study: str) -> Path:
    return Path("splits", f"{study}.csv")


def figure_file(study: str, figure: str) -> Path:
    return Path("results", study, "figures", f"{figure}.pdf")


def phantom_folder(study: str, cohort: str | None = None) -> Path:
    return Path("results", study, f"phantoms-{cohort}" if cohort else "phantoms")


def versions_folder(results: Path) -> Path:
    """Where each of a study's jobs says which versions it ran with."""
    return results / "work" / "versions"


def unfinished_folder(log: Path) -> Path:
    """Where the job that writes this log keeps its work until the run has recorded it."""
    results = results_of(log)
    name = "-".join(log.relative_to(results / "logs").with_suffix("").parts)
    return results / "work" / "unfinished" / name


def results_of(log: Path) -> Path:
    return Path(*log.parts[:2])
