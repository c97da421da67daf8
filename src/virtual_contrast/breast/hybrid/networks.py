"""The hybrid's four synthesising networks, loaded together."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from virtual_contrast.breast.feeding import load_network, on_slices, run
from virtual_contrast.breast.hybrid.gates import Parts
from virtual_contrast.breast.hybrid.pix2pixhd import generate
from virtual_contrast.breast.hybrid.regression import refine
from virtual_contrast.breast.networks.generator import GlobalGenerator
from virtual_contrast.breast.networks.unet import ResidualUNet
from virtual_contrast.data.images import Array


class HybridNetworks:
    def __init__(self, models: Mapping[str, Path]) -> None:
        """`models` holds files by their names."""
        names = ("unet.pt", "contrast-refiner.pt", "tumour-refiner.pt")
        self.unet, *self.refiners = (load_network(ResidualUNet, models[name]) for name in names)
        self.generator = load_network(GlobalGenerator, models["pix2pixhd.pt"])

    def __call__(self, pre: Array, prior: Array) -> Parts:
        return Parts(pre, prior, *on_slices(self._images, pre, prior))

    def _images(self, pre: Tensor, prior: Tensor) -> Tensor:
        base = run(self.unet, pre)
        refined = [refine(refiner, pre, base, prior) for refiner in self.refiners]
        return torch.cat([*refined, generate(self.generator, pre)], dim=1)
