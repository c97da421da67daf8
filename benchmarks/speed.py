"""Each stage against what a user would otherwise run, on the same weights, input and cores.

Writes results/benchmarks/speed.csv. On a CPU, `share` is the part of a case that was timed, and
the seconds are scaled up to a whole one.
"""

import argparse
import functools
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from stages import arrays, inference, training
from stages.subject import Race, Subject

from virtual_contrast.cli.workflow import keep_memory
from virtual_contrast.data.sheets import write_sheet
from virtual_contrast.learning.device import find_device

STAGES: dict[str, Callable[[Subject], Race]] = {
    **{role: functools.partial(inference.nnunet, role) for role in ("prior", "score", "reader")},
    "member-3d": inference.member_3d,
    "member-2.5d": inference.member_25d,
    "training-nnunet": training.nnunet,
    "training-3d": training.member_3d,
    "training-2.5d": training.member_25d,
    "breast": inference.breast,
    "preprocess": arrays.preprocess,
    "guard-curves": arrays.guard_curves,
    "metrics": arrays.metrics,
}
# How often a case of `guide` passes through each stage on its way to Guard's map.
GUIDE = {"preprocess": 1, "prior": 1, "member-2.5d": 1, "member-3d": 2, "score": 1, "reader": 1}
# Each side's best run counts, of as many as fit into this time.
LEAST_SECONDS = 5


def seconds_of(work: Callable[[], object]) -> float:
    times: list[float] = []
    # On a CPU, warming up costs next to nothing of a long run.
    while sum(times) < LEAST_SECONDS or (find_device().is_gpu and len(times) < 3):
        start = time.perf_counter()
        work()
        if find_device().is_gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(stage: str, data: Path) -> dict[str, float]:
    """Ours runs first, so that the peak of memory is its own."""
    with TemporaryDirectory() as folder, redirect_stdout(None):
        race = STAGES[stage](Subject(data, Path(folder)))
        start = time.perf_counter()
        ours = race.ours()
        startup, seconds = time.perf_counter() - start, seconds_of(ours)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        del ours
        baseline = seconds_of(race.baseline())
    times = {"baseline_seconds": baseline / race.share, "seconds": seconds / race.share}
    return {**times, "peak_mb": peak_mb, "startup_seconds": startup, "share": race.share}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help=f"by default all: {', '.join(STAGES)}")
    known = os.environ.get("VIRTUAL_CONTRAST_TEST_DATA")
    parser.add_argument(
        "--data",
        type=Path,
        default=known and Path(known, "data", "brats-1mm"),
        required=not known,
        help="a folder that holds a labelled BraTS case at 1 mm",
    )
    given = parser.parse_args()
    if unknown := set(given.stages) - STAGES.keys():
        parser.error(f"there is no stage {min(unknown)}")
    keep_memory()
    device, measured = find_device(), {}
    for stage in given.stages or STAGES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            measured[stage] = own = process.submit(measure, stage, given.data).result()
        print(f"{stage}: {own['baseline_seconds']:.3g} s to {own['seconds']:.3g} s", flush=True)
    if GUIDE.keys() <= measured.keys():
        measured["guide"] = {
            name: sum(count * measured[stage][name] for stage, count in GUIDE.items())
            for name in ("baseline_seconds", "seconds")
        } | {"peak_mb": max(measured[stage]["peak_mb"] for stage in GUIDE)}
    name = f"{device.name} {str(device.precision).removeprefix('torch.')}"
    rows = (
        {"stage": stage, "device": name, "speedup": own["baseline_seconds"] / own["seconds"], **own}
        for stage, own in measured.items()
    )
    table = Path("results", "benchmarks", "speed.csv")
    write_sheet(table, rows, ["stage", "device", "baseline_seconds", "seconds", "speedup"])
    print(f"Table: {table}")


if __name__ == "__main__":
    main()
