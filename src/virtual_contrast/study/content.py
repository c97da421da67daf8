"""Hashes of users' files, so that results follow their content and not their place or date."""

import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from virtual_contrast.errors import InputError
from virtual_contrast.files import file_hash, write_json
from virtual_contrast.progress import progress


def content_hashes(files: Iterable[Path], cache: Path) -> dict[Path, str]:
    """Each file's SHA-256. Only files that changed since the cache was written are read."""
    try:
        states = {file: _state(file) for file in files}
        known = json.loads(cache.read_bytes()) if cache.exists() else {}
        if new := {state: file for file, state in states.items() if state not in known}:
            with ThreadPoolExecutor() as pool:
                hashes = pool.map(file_hash, new.values())
                known.update(zip(progress(new, "Hashing file"), hashes, strict=True))
            write_json(cache, {state: known[state] for state in states.values()})
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return {file: known[state] for file, state in states.items()}


def _state(file: Path) -> str:
    # Copying tools keep a file's modification time, but none can keep its change time.
    status = file.stat()
    return f"{os.path.abspath(file)}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
