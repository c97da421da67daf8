import hashlib
import os
import re

import pytest

from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import image_hash
from virtual_contrast.errors import InputError
from virtual_contrast.study import code
from virtual_contrast.study.configuration import WORKFLOW
from virtual_contrast.study.content import content_hashes
from virtual_contrast.study.manifest import Manifest, identify_models, write_manifest


def test_the_code_hash_follows_imports_and_ignores_prose(tmp_path, monkeypatch):
    def hash_with(**modules):
        files = {"script": "from a import f", "a": "import b", "b": "x = 1", "c": ""} | modules
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        code._read.cache_clear()
        return code.code_hash(tmp_path / "script.py")

    monkeypatch.setattr(code, "SOURCE", tmp_path)
    assert hash_with() == hash_with(b='"""Why."""\n\nx = (1)  # because', c="y = 2")
    assert hash_with() != hash_with(b="x = 2")
    code._read.cache_clear()


def test_every_rule_hashes_the_script_that_it_runs():
    text = "".join(path.read_text() for path in (WORKFLOW / "rules").glob("*.smk"))
    scripts = re.findall(r'"\.\./scripts/(\w+)\.py"', text)
    assert re.findall(r'code_of\("(\w+)"\)', text) == scripts
    assert set(scripts) == {path.stem for path in (WORKFLOW / "scripts").glob("*.py")}


def test_new_content_is_noticed_under_the_old_size_and_date(tmp_path):
    scan, cache = tmp_path / "scan", tmp_path / "cache.json"
    for content in (b"old", b"new"):
        (tmp_path / "copy").write_bytes(content)
        os.utime(tmp_path / "copy", (0, 0))
        (tmp_path / "copy").replace(scan)
        assert content_hashes([scan], cache) == {scan: hashlib.sha256(content).hexdigest()}


def test_a_manifest_knows_seen_patients_by_name_or_image_without_naming_them(
    tmp_path, phantom_store
):
    path = tmp_path / "manifest.json"
    write_manifest("brain", [Case("a", "patient-seen", {})], phantom_store, path)
    seen, new = (image_hash(phantom_store, case) for case in "ab")
    manifest = Manifest.read(path)
    manifest.check_unseen([Case("x", "other", {})], [new])
    for patient, image in (("patient-seen", new), ("other", seen)):
        with pytest.raises(InputError, match="case x: the models were trained or selected"):
            manifest.check_unseen([Case("x", patient, {})], [image])
    assert "patient-seen" not in path.read_text()


def test_other_weights_or_another_fusion_are_other_models(tmp_path):
    def identify(weights, share):
        (tmp_path / "yoda.pt").write_text(weights)
        return identify_models([tmp_path / "yoda.pt"], {"yoda": share})

    assert len({identify("a", 0.5), identify("a", 0.5), identify("b", 0.5), identify("a", 1)}) == 3
