"""Writing the folder that a container is built from."""

import shutil
from pathlib import Path

from virtual_contrast.errors import InputError
from virtual_contrast.files import check_empty, copy_files, write_json
from virtual_contrast.study.methods import BREAST_FILES
from virtual_contrast.study.model_files import image_files
from virtual_contrast.study.prediction import Models

PACKAGE = Path(__file__).parents[2]
CONTAINER = Path(__file__).with_name("container")


def export_container(
    model: Path, method: str | None, input_folder: str, output_folder: str, out: Path
) -> None:
    """With a copy of this library, so that the container runs the code that trained it."""
    models = Models.open(model, method)
    if models.card.organ != "breast":
        raise InputError(f"{model} is a {models.card.organ} study; only breast methods export")
    check_empty(out)
    names, own = image_files(models.settings(), models.method), BREAST_FILES[models.method]
    copy_files(models.require(names), [out / "models" / name for name in names])
    caches = shutil.ignore_patterns("__pycache__", "workflow")
    shutil.copytree(PACKAGE, out / PACKAGE.name, ignore=caches)
    shutil.copytree(CONTAINER, out, ignore=caches, dirs_exist_ok=True)
    folders = {"input_folder": input_folder, "output_folder": output_folder}
    files = {"models": own, "localisers": [name for name in names if name not in own]}
    write_json(out / "settings.json", {"method": models.method, **folders, **files})
