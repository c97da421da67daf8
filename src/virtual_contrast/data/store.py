"""What one stage hands to the next: `<folder>/<case>/<kind>.npy`, geometry included."""

import copy
import mmap
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from virtual_contrast.data.images import Image
from virtual_contrast.files import atomic
from virtual_contrast.progress import progress

# How long one stage took for a case, and all stages behind an image.
TIME, TOTAL_TIME = "time", "total_time"


def save(folder: Path, case: str, kind: str, image: Image) -> None:
    # One uncompressed record, so that training can map the file and read only its patch.
    layout = [("affine", np.float64, (4, 4)), ("voxels", image.voxels.dtype, image.voxels.shape)]
    record = np.empty(1, layout)
    record["affine"], record["voxels"] = image.affine, image.voxels
    with atomic(folder / case / f"{kind}.npy") as partial:
        np.save(partial, record)


def save_arrays(folder: Path, case: str, kind: str, arrays: Mapping[str, Any]) -> None:
    """Save what is not an image: named numbers, text and small arrays."""
    with atomic(folder / case / f"{kind}.npz") as partial:
        np.savez(partial, **arrays)


def save_total_time(folder: Path, case: str, stages: Iterable["Store"]) -> None:
    times = (each.arrays(case, TIME if each.has(case, TIME) else TOTAL_TIME) for each in stages)
    save_arrays(folder, case, TOTAL_TIME, {"seconds": sum(each["seconds"] for each in times)})


class Store:
    """Several stages' folders, read as one. A step can read only what it was given."""

    def __init__(self, folders: Iterable[Path], without: Iterable[str] = ()) -> None:
        self._files = {
            (file.parent.name, file.stem): file for folder in folders for file in folder.glob("*/*")
        }
        self.cases = sorted({case for case, _ in self._files}.difference(without))
        # Parsing a header takes longer than reading a patch.
        self._headers: dict[Path, tuple[np.dtype[Any], int]] = {}

    def only(self, cases: Iterable[str]) -> "Store":
        """The same, but listing these cases alone."""
        fewer = copy.copy(self)
        fewer.cases = sorted(cases)
        return fewer

    def has(self, case: str, kind: str) -> bool:
        return (case, kind) in self._files

    def load(self, case: str, kind: str) -> Image:
        """A read-only image whose voxels stay on disk until they are used."""
        path = self._files[case, kind]
        if path not in self._headers:
            mapped = np.load(path, mmap_mode="r")
            self._headers[path] = mapped.dtype, mapped.offset
        layout, offset = self._headers[path]
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        record = np.frombuffer(content, layout, count=1, offset=offset)
        return Image(record["voxels"][0], np.array(record["affine"][0]))

    def arrays(self, case: str, kind: str) -> dict[str, Any]:
        with np.load(self._files[case, kind]) as file:
            return {name: each if each.ndim else each.item() for name, each in file.items()}

    def timed(self, out: Path, label: str) -> Iterator[str]:
        """Yield the cases, and after each save how long it took, which marks it as done."""
        for case in progress(self.cases, label):
            start = time.perf_counter()
            yield case
            save_arrays(out, case, TIME, {"seconds": time.perf_counter() - start})

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, schema_of: GetCoreSchemaHandler) -> CoreSchema:
        """Lets a rule pass one folder or a list of them where a step wants a `Store`."""
        from_folders = core_schema.no_info_after_validator_function(
            lambda given: cls([given] if isinstance(given, Path) else given),
            schema_of(Path | list[Path]),
        )
        return core_schema.union_schema([core_schema.is_instance_schema(cls), from_folders])
