import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from virtual_contrast.learning import compiling

COMPILE = """
import torch
from virtual_contrast.learning.compiling import compile_later
network = torch.nn.Sequential(torch.nn.Conv2d(2, 4, 3), torch.nn.InstanceNorm2d(4), torch.nn.ReLU())
images = torch.randn(2, 2, 9, 9)
compile_later(network, seconds=0)
with torch.inference_mode():
    torch.testing.assert_close(network(images), network(images))
"""


def test_a_network_is_compiled_once_and_only_when_it_is_due(monkeypatch):
    compiled, early, late = [], nn.Identity(), nn.Identity()
    monkeypatch.setattr(compiling, "compile_network", compiled.append)
    compiling.compile_later(early, seconds=0)
    compiling.compile_later(late)
    for network in (early, late) * 2:
        network(torch.ones(1))
    assert compiled == [early]


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "missing"])
def test_a_network_gives_the_same_with_and_without_a_compiler(tmp_path, compiler):
    variables = os.environ | {"CXX": compiler, "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", COMPILE], env=variables, check=True)
    assert any(tmp_path.rglob("*.so")) == (compiler == "g++")
