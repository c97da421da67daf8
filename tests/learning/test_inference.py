import copy

import numpy as np
import pytest
import torch
from torch import nn

from virtual_contrast.learning.device import Device
from virtual_contrast.learning.tiles import predict_tiles

VOLUME = np.random.default_rng(0).random((2, 9, 21, 30), dtype=np.float32)


@pytest.mark.parametrize("patch", [(8, 8, 8), (16, 16, 16), (16, 16), (32, 8)])
def test_tiles_and_mirrors_put_every_voxel_back(patch):
    result = predict_tiles([nn.Identity(), nn.Tanh()], VOLUME, patch, mirror_axes=(-1, -2))
    assert result == pytest.approx((VOLUME + np.tanh(VOLUME)) / 2, abs=2e-3)


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize(("precision", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
def test_the_tuned_path_has_the_outputs_and_gradients_of_the_plain_one(batch, precision, tolerance):
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Conv3d(2, 8, 3), nn.InstanceNorm3d(8, affine=True), nn.Conv3d(8, 1, 3))
    device = Device("cpu", precision)
    tuned = device.place(copy.deepcopy(plain))
    inputs = torch.randn(batch, 2, 10, 11, 12)
    outputs = plain(inputs), device.run(tuned, inputs)
    for output in outputs:
        output.square().mean().backward()
    for first, second in (outputs, (plain[0].weight.grad, tuned[0].weight.grad)):
        assert (first - second).norm() < tolerance * first.norm()


@pytest.mark.parametrize("options", [{}, {"stride": 2}, {"bias": False}])
def test_a_wide_convolution_has_the_gradients_of_the_plain_one(options):
    torch.manual_seed(0)
    plain, device = nn.Conv2d(64, 96, 3, padding=1, **options), Device("cpu", torch.float32)
    tuned, inputs = device.place(copy.deepcopy(plain)), torch.randn(2, 64, 21, 24).requires_grad_()
    expected, found = (
        torch.autograd.grad(outputs.square().mean(), [inputs, *layer.parameters()])
        for layer, outputs in ((plain, plain(inputs)), (tuned, device.run(tuned, inputs)))
    )
    torch.testing.assert_close(found, expected, atol=1e-7, rtol=1e-3)
