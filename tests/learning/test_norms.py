import copy

import pytest
import torch
from torch import nn

from virtual_contrast.learning.device import Device
from virtual_contrast.learning.norms import mend_instance_norms

CPU = Device("cpu", torch.float32)


def channels_last(features):
    return features.movedim(1, -1).contiguous().movedim(-1, 1)


def half_background(*shape):
    """Features as a scan gives them: constant outside the body, and not centred on 0."""
    features = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    features[..., : shape[-1] * 6 // 10] = 0
    return features + torch.linspace(-5, 5, shape[1]).view(-1, *[1] * (len(shape) - 2))


@pytest.mark.parametrize(
    ("norm", "shape"),
    [
        (nn.InstanceNorm3d(4, affine=True), (1, 4, 128, 128, 128)),
        (nn.InstanceNorm3d(8), (3, 8, 5, 6, 7)),
        (nn.InstanceNorm2d(3, affine=True), (2, 3, 1, 9)),
        (nn.GroupNorm(2, 8), (2, 8, 512, 512)),
        (nn.GroupNorm(8, 8, affine=False), (1, 8, 70, 90)),
    ],
)
def test_norms_and_their_gradients_are_those_of_float64(norm, shape):
    torch.manual_seed(0)
    for parameter in norm.parameters():
        nn.init.normal_(parameter)
    exact, ours = copy.deepcopy(norm).double(), CPU.place(nn.Sequential(norm))
    features, gradient = half_background(*shape).requires_grad_(), torch.randn(shape)

    def results(network, inputs):
        outputs = network(inputs)
        wanted = [features, *network.parameters()]
        return outputs, *torch.autograd.grad(outputs, wanted, gradient.to(outputs))

    expected = results(exact, features.double())
    with torch.inference_mode():
        predicted = ours(channels_last(features))
    found = predicted, *results(ours, channels_last(features))
    for own, wanted in zip(found, (expected[0], *expected), strict=True):
        assert (own - wanted).abs().max() < 2e-3 * wanted.abs().max()


def test_a_norm_overwrites_only_what_no_other_layer_reads():
    class Residual(nn.Module):
        def __init__(self):
            super().__init__()
            self.convolution, self.norm = nn.Conv2d(2, 2, 1), nn.InstanceNorm2d(2)
            self.then = nn.Sequential(nn.InstanceNorm2d(2), nn.Conv2d(2, 2, 1), nn.GroupNorm(2, 2))

        def forward(self, images):
            features = self.convolution(images)
            return self.norm(features) + self.then(features) + features

    plain, images = Residual(), half_background(2, 2, 9, 9)
    frozen = CPU.freeze(copy.deepcopy(plain))
    assert frozen.state_dict().keys() == plain.state_dict().keys()
    with torch.inference_mode():
        torch.testing.assert_close(CPU.run(frozen, images), plain(images), atol=1e-4, rtol=0)


def test_instance_norm_gets_a_single_samples_gradient_right_with_channels_last():
    inputs, gradient = torch.randn(2, 1, 8, 6, 6, 6)
    inputs.requires_grad_()
    norm = nn.InstanceNorm3d(8)
    plain = torch.autograd.grad(norm(inputs), inputs, gradient)
    mend_instance_norms(norm)
    torch.testing.assert_close(
        torch.autograd.grad(norm(inputs), inputs, channels_last(gradient)), plain
    )
