"""What a job keeps between its attempts."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from virtual_contrast.data.store import TIME, Store
from virtual_contrast.hashing import text_hash
from virtual_contrast.progress import log


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Wait for the same job of an earlier run, which can outlive its Snakemake."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "started").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("Waiting for the same job of an earlier run, which is still running")
            fcntl.flock(file, fcntl.LOCK_EX)
        (folder / "started").touch()
        yield


def attempts_folder(parent: Path, snakemake: Any) -> Path:
    """What attempts share, as long as their settings, code and inputs are the same.

    Those of other attempts stay until the job succeeds, so undoing a change brings them back.
    """
    made = [(path, _made_at(Path(path))) for path in snakemake.input]
    own = parent / text_hash(list(snakemake.params), made)[:16]
    if not own.exists() and any(parent.glob("*/")):
        log.info("Starting anew: the unfinished work has other settings, code or inputs")
    for leftover in own.glob("**/.partial-*"):
        leftover.unlink()
    return own


def _made_at(path: Path) -> int:
    """In whole seconds, which is all that some ways of copying keep."""
    stamp = path / ".snakemake_timestamp"
    return int((stamp if stamp.exists() else path).stat().st_mtime)


def keep_finished_cases(out: Path) -> list[str]:
    """Empty a folder of all but the cases that `Store.timed` has marked as done."""
    out.mkdir(parents=True, exist_ok=True)
    earlier = Store([out])
    done = [case for case in earlier.cases if earlier.has(case, TIME)]
    for entry in out.iterdir():
        if entry.name not in done:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    return done
