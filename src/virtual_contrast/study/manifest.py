"""`models/manifest.json`: whom a study's models have seen, without naming them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from virtual_contrast import __version__
from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import image_hash
from virtual_contrast.data.store import Store
from virtual_contrast.errors import Problems
from virtual_contrast.files import check_format, file_hash, write_json
from virtual_contrast.hashing import text_hash

FORMAT_VERSION = 1


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    made_by: str = f"virtual-contrast {__version__}"
    organ: str
    seen_patients: list[str]
    seen_images: list[str]

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        manifest = cls.model_validate_json(path.read_bytes())
        check_format(path, manifest.format_version, FORMAT_VERSION)
        return manifest

    def check_unseen(self, cases: Sequence[Case], image_hashes: Sequence[str]) -> None:
        """Guard's guarantee needs calibration patients who are new to every model."""
        patients, images = set(self.seen_patients), set(self.seen_images)
        problems = Problems()
        for case, image in zip(cases, image_hashes, strict=True):
            if text_hash(case.patient) in patients or image in images:
                problems.add(
                    f"case {case.name}: the models were trained or selected on its patient, "
                    "so it cannot calibrate Guard"
                )
        problems.raise_any()


def write_manifest(organ: str, cases: list[Case], store: Store, manifest: Path) -> None:
    """Record the training and validation cases."""
    content = Manifest(
        organ=organ,
        seen_patients=sorted({text_hash(case.patient) for case in cases}),
        seen_images=sorted({image_hash(store, case.name) for case in cases}),
    )
    write_json(manifest, content.model_dump())


def identify_models(files: Sequence[Path], members: Mapping[str, float]) -> str:
    """One name for a synthesiser, reader and score, from their files and the fusion's weights."""
    return "sha256:" + text_hash(*sorted(map(file_hash, files)), *sorted(members.items()))
