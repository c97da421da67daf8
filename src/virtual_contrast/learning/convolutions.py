"""Training wide 3 x 3 convolutions in float32 on a CPU.

With the channels last, oneDNN takes twice as long over their weights' gradient as nine matrix
products do.
"""

import itertools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional, grad

LEAST_CHANNELS, LEAST_SIDE = 64, 20


def replace_wide_convolutions(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Conv2d and min(layer.weight.shape[:2]) >= LEAST_CHANNELS:
            shape = layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.groups
            if shape == ((3, 3), (1, 1), (1, 1), (1, 1), 1) and layer.padding_mode == "zeros":
                layer.__class__ = _WideConv2d


class _WideConv2d(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        if not self.weight.requires_grad or min(features.shape[2:]) < LEAST_SIDE:
            return super().forward(features)
        outputs: Tensor = _Convolve.apply(features, self.weight, self.bias)  # type: ignore[no-untyped-call]
        return outputs


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(features, weight)
        return functional.conv2d(features, weight, bias, padding=1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), (gradient,) = context.saved_tensors, gradients
        of_features = grad.conv2d_input(features.shape, weight, gradient, padding=1)  # type: ignore[no-untyped-call]
        # As rows of padded pixels, in which each neighbour is a fixed number of rows away.
        inputs, outputs = (
            functional.pad(each, (1, 1, 1, 1)).movedim(1, -1).flatten(0, 2)
            for each in (features, gradient)
        )
        line = features.shape[3] + 2
        outputs, of_weight = outputs[line + 1 : -line - 1], torch.empty_like(weight)
        for y, x in itertools.product(range(3), repeat=2):
            of_weight[:, :, y, x] = outputs.T @ inputs[y * line + x :][: len(outputs)]
        return of_features, of_weight, outputs.sum(0) if context.needs_input_grad[2] else None
