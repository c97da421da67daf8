"""What earlier runs have left that a study no longer asks for."""

import re
import shutil
from pathlib import Path

from virtual_contrast.study.paths import image_folder, map_folder
from virtual_contrast.study.study import Study


def remove_former_cases(study: Study) -> None:
    """No job remakes the image or map of a case that is no longer held out."""
    current = {case.name + study.suffix for case in study.cases_of(*study.cohorts)}
    for folder_of in (image_folder, map_folder):
        for path in Path().glob(f"{folder_of(study.name, '*')}/*"):
            if path.name.endswith((".mha", ".nii.gz")) and path.name not in current:
                path.unlink()
    # Nor a batch that is no more. A case or a method may have such a name, but not the stamp.
    work = Path("results", study.name, "work")
    for depth in ("*", "*/*"):
        for folder in [stamp.parent for stamp in work.glob(f"{depth}/test-*/.snakemake_timestamp")]:
            if re.fullmatch(r"test-\d+", folder.name) and folder.name not in study.batches:
                shutil.rmtree(folder)


def former_methods(study: Study) -> list[str]:
    folders = Path("results", study.name).glob("guard/*/")
    return sorted({folder.name for folder in folders}.difference(study.methods()))
