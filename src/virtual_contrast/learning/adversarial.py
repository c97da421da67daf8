"""Losses as lists of terms, any of which may be adversarial.

Each term names the tensors that it compares. A generator and its discriminator learn from one
backward pass, since each is held fixed in the other's part of the loss.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from virtual_contrast.learning.device import find_device

Tensors = Mapping[str, Tensor]


class Discriminator(nn.Module):
    """PatchGANs on an image at several scales, each half the size of the one before."""

    def __init__(self, inputs: int, width: int, downsamplings: int, scales: int) -> None:
        super().__init__()
        widths = [width * 2 ** min(level, 3) for level in range(downsamplings + 1)]

        def layers() -> nn.ModuleList:
            made: list[nn.Module] = []
            for level, (narrow, wide) in enumerate(itertools.pairwise([inputs, *widths])):
                stride = 2 if level < downsamplings else 1
                convolution = nn.Conv2d(narrow, wide, 4, stride, padding=2)
                norm = nn.GroupNorm(wide, wide, affine=False) if level else nn.Identity()
                made.append(nn.Sequential(convolution, norm, nn.LeakyReLU(0.2)))
            return nn.ModuleList([*made, nn.Conv2d(widths[-1], 1, 4, padding=2)])

        self.scales = nn.ModuleList(layers() for _ in range(scales))

    def forward(self, images: Tensor) -> list[list[Tensor]]:
        """For each scale, every layer's output. The last says how real each patch looks."""
        outputs = []
        for layers in self.scales:
            features = [images]
            for layer in layers.children():
                features.append(layer(features[-1]))
            outputs.append([each.float() for each in features[1:]])
            images = functional.avg_pool2d(images, 3, 2, padding=1, count_include_pad=False)
        return outputs


class Term:
    """`weight` times a function of the named tensors."""

    def __init__(self, weight: float, function: Callable[..., Tensor], *names: str) -> None:
        self.weight, self.function, self.names = weight, function, names

    def __call__(self, _: nn.ModuleDict, tensors: Tensors) -> Tensor:
        return self.weight * self.function(*(tensors[name] for name in self.names))


@dataclass(frozen=True)
class Adversarial:
    """The least-squares game over `fake` and `real`. The discriminator also sees `given`."""

    discriminator: str
    fake: str
    real: str
    given: tuple[str, ...] = ()
    # The weight of matching the discriminator's features on the two.
    matching: float = 0

    def __call__(self, networks: nn.ModuleDict, tensors: Tensors) -> Tensor:
        discriminator, device = networks[self.discriminator], find_device()

        def judge(image: Tensor) -> list[list[Tensor]]:
            seen = torch.cat([*(tensors[name].detach() for name in self.given), image], dim=1)
            with device.autocast():
                return list(discriminator(seen))

        fake = tensors[self.fake]
        discriminator.requires_grad_(False)
        fooling = judge(fake)
        discriminator.requires_grad_(True)
        loss = fake.new_zeros(())
        for to_fool, of_fake, of_real in zip(
            fooling, judge(fake.detach()), judge(tensors[self.real]), strict=True
        ):
            loss += (to_fool[-1] - 1).square().mean()
            loss += (of_fake[-1].square().mean() + (of_real[-1] - 1).square().mean()) / 2
            for own, wanted in zip(to_fool[:-1], of_real, strict=False) if self.matching else ():
                loss += self.matching / len(fooling) * functional.l1_loss(own, wanted.detach())
        return loss
