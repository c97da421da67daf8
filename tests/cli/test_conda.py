import shutil

import pytest

from virtual_contrast.cli import conda


def fake_conda(folder, version):
    folder.mkdir(parents=True)
    (folder / "conda").write_text(f"#!/bin/sh\necho conda {version}\n")
    (folder / "conda").chmod(0o755)


@pytest.mark.parametrize(("version", "used"), [("24.11.0", "users"), ("4.12.0", "conda/condabin")])
def test_the_users_conda_serves_unless_it_is_too_old(tmp_path, monkeypatch, version, used):
    fake_conda(tmp_path / "users", version)
    fake_conda(tmp_path / "conda" / "condabin", "26.1.0")
    (tmp_path / "conda" / ".installed").touch()
    monkeypatch.setattr(conda, "USER_CACHE", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "users"))
    monkeypatch.setenv("CONDA_CHANNELS", "")
    conda.provide_conda()
    assert shutil.which("conda") == str(tmp_path / used / "conda")
