"""The container's entry point: one slice in, and one out."""

import argparse
import json
import sys
from pathlib import Path

from virtual_contrast.breast.localisers import Localisers
from virtual_contrast.breast.scans import read_z_scored_slice
from virtual_contrast.breast.synthesis import load_method
from virtual_contrast.data.image_files import read_grid, split_suffix, write_image
from virtual_contrast.errors import InputError


class SliceSynthesiser:
    """A method's models, loaded once."""

    def __init__(self, method: str, models: list[Path], localisers: list[Path]) -> None:
        self.synthesise, self.localise = load_method(method, models), Localisers(localisers)

    def __call__(self, source: Path, target: Path) -> None:
        pre, grid = read_z_scored_slice(source), read_grid(source)
        made = self.synthesise(
            lambda kind: self.localise(pre.voxels) if kind == "prior" else pre.voxels
        )
        write_image(target, pre.with_voxels(made["image"]).on(grid), grid.flat)


def main(exported: Path) -> None:
    parser = argparse.ArgumentParser(description="For research, not for clinical use.")
    for name in ("input", "output"):
        parser.add_argument(f"--{name}", type=Path, default=f"/{name}")
    roots, settings = parser.parse_args(), json.loads((exported / "settings.json").read_bytes())
    folder = roots.input / "images" / settings["input_folder"]
    files = [file for file in folder.glob("[!.]*") if split_suffix(file.name)[1]]
    if len(files) != 1:
        sys.exit(f"Error: {folder} holds {len(files)} images, not one")
    models = (
        [exported / "models" / name for name in settings[k]] for k in ("models", "localisers")
    )
    try:
        synthesise = SliceSynthesiser(settings["method"], *models)
        synthesise(files[0], roots.output / "images" / settings["output_folder"] / "output.mha")
    except InputError as error:
        sys.exit(f"Error: {error}")
