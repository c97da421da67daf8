"""`models/manifest.json`: whom a study's models have seen, without naming them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from virtual_contrast import __version__
from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import image_hash
from virtual_contrast.data.store import Store
from virtual_contrast.errors import Problems
from virtual_contrast.files import read_stored, write_json
from virtual_contrast.hashing import text_hash

FORMAT_VERSION = 1


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    made_by: str = f"virtual-contrast {__version__}"
    seen_patients: list[str]
    seen_images: list[str]

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        return read_stored(cls, path, FORMAT_VERSION)

    def has_seen(self, case: Case, image_hash: str) -> bool:
        by_name = any(text_hash(name) in self.seen_patients for name in case.patient_names)
        return by_name or image_hash in self.seen_images

    def check_unseen(self, cases: Sequence[Case], image_hashes: Sequence[str]) -> None:
        """Guard's guarantee needs calibration patients who are new to every model."""
        problems = Problems()
        for case, image in zip(cases, image_hashes, strict=True):
            if self.has_seen(case, image):
                problems.add(
                    f"case {case.name}: the models were trained or selected on its patient, "
                    "so it cannot calibrate Guard"
                )
        problems.raise_any()


def write_manifest(cases: list[Case], store: Store, manifest: Path) -> None:
    """Record the training and validation cases."""
    content = Manifest(
        seen_patients=sorted({text_hash(name) for case in cases for name in case.patient_names}),
        seen_images=sorted({image_hash(store, case.name) for case in cases}),
    )
    write_json(manifest, content.model_dump())


def identify_models(hashes: Iterable[str], method: str, members: Mapping[str, float]) -> str:
    """One name for a synthesiser, reader and score, from their files and the fusion's weights."""
    weights = ((name, float(weight)) for name, weight in sorted((members or {method: 1}).items()))
    return "sha256:" + text_hash(*sorted(hashes), *weights)
