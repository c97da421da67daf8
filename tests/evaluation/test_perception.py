import lpips
import numpy as np
import pytest
import torch
from torchvision import models

from virtual_contrast.errors import InputError
from virtual_contrast.evaluation import perception


@pytest.mark.parametrize(("backbone", "name"), [("alex", "alexnet"), ("vgg", "vgg16")])
def test_it_is_the_packages_distance_on_each_slice(tmp_path, monkeypatch, backbone, name):
    torch.manual_seed(0)
    # Stands in for the download, in both programs.
    classifier = (
        models.AlexNet()
        if backbone == "alex"
        else torch.nn.ModuleDict({"features": models.vgg.make_layers(models.vgg.cfgs["D"])})
    )
    monkeypatch.setattr(perception, "_download", lambda _: classifier.state_dict())
    perception.fetch_backbone(backbone, tmp_path / "weights.pt")
    ours = perception.Lpips(tmp_path / "weights.pt")
    monkeypatch.setattr(models, name, lambda **_: classifier)
    theirs = lpips.LPIPS(net=backbone, verbose=False)

    pair = np.random.default_rng(0).random((2, 3, 64, 72), np.float32)
    mask = np.ones(pair.shape[1:], bool)
    mask[0] = False
    slices = torch.from_numpy(2 * pair[:, 1:, None] - 1).repeat(1, 1, 3, 1, 1)
    assert ours(*pair, mask) == pytest.approx(theirs(*slices).mean().item(), rel=1e-4)
    assert ours.name == f"lpips_{backbone}"


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    def offline(_):
        raise OSError("no route")

    monkeypatch.setattr(perception, "_download", offline)
    with pytest.raises(InputError, match=r"no route.*Set `lpips` to vgg, or to null"):
        perception.fetch_backbone("alex", tmp_path / "weights.pt")
