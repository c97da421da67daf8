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


@pytest.mark.parametrize(("width", "learns_channels_last"), [(8, True), (1024, False)])
def test_only_wide_2d_networks_learn_with_their_channels_first(width, learns_channels_last):
    network = nn.Sequential(nn.Conv2d(1, width, 3), nn.Conv2d(width, width, 3))
    device = Device("cpu", torch.float32)
    images = torch.randn(2, 1, 8, 8)
    assert device.run(device.place(network), images).is_contiguous() != learns_channels_last
    assert not device.run(device.freeze(network), images).is_contiguous()
