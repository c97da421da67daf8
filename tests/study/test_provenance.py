import hashlib
import os
from pathlib import Path

import pytest

from virtual_contrast.data.cases import Case
from virtual_contrast.data.scan_notes import image_hash
from virtual_contrast.errors import InputError
from virtual_contrast.study import code
from virtual_contrast.study.content import content_hashes
from virtual_contrast.study.manifest import Manifest, identify_models, write_manifest

MODULES = {
    "script": "with open('x'):\n    from a import f\n    f()",
    "a": "import c\nfrom b import X, Y\ndef f():\n    return X + c.Z\ndef g():\n    return Y",
    "b": "BASE = 1\nX = BASE\nY = 2",
    "c": "Z = 3\nif Z < 0:\n    raise ValueError('why')",
}


@pytest.mark.parametrize(
    ("module", "old", "new", "counts"),
    [
        ("b", "BASE = 1", '"""Why."""\n\nBASE = (1)  # because', False),
        ("a", "f():", 'f():\n    """Why."""', False),
        ("a", "f():", "f():\n    log.info('Adding')", False),
        ("c", "'why'", "'because'", False),
        ("c", "Z < 0", "Z < 1", True),
        ("b", "Y = 2", "Y = 5\nW = 6", False),
        ("a", "X, Y", "X", False),
        ("a", "return Y", "return -Y", False),
        ("b", "BASE = 1", "BASE = 1.0", True),
        ("b", "Y = 2", "X += 1", True),
        ("b", "Y = 2", "X = 2", True),
        ("b", "Y = 2", "if True:\n    X = 2", True),
        ("a", "X + c", "X - c", True),
        ("c", "Z = 3", "Z = 4", True),
    ],
)
def test_the_code_hash_covers_what_a_step_reaches(tmp_path, monkeypatch, module, old, new, counts):
    def hashes(modules):
        for name, text in modules.items():
            (tmp_path / f"{name}.py").write_text(text)
        code._statements.cache_clear()
        return set(code.code_hashes(tmp_path / "script.py"))

    monkeypatch.setattr(code, "SOURCE", tmp_path)
    monkeypatch.setattr(code, "PACKAGE", "")
    changed = hashes(MODULES | {module: MODULES[module].replace(old, new)}) - hashes(MODULES)
    assert [Path(each.partition("@")[0]).stem for each in changed] == [module] * counts


def test_packages_that_are_installed_beside_ours_do_not_count(tmp_path, monkeypatch):
    for name, text in MODULES.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.setattr(code, "SOURCE", tmp_path)
    assert len(code.code_hashes(tmp_path / "script.py")) == 1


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
    write_manifest([Case("a", "patient-seen", {})], phantom_store, path)
    seen, new = (image_hash(phantom_store, case) for case in "ab")
    manifest = Manifest.read(path)
    manifest.check_unseen([Case("x", "other", {})], [new])
    for patient, image in (("patient-seen", new), ("other", seen)):
        with pytest.raises(InputError, match="case x: the models were trained or selected"):
            manifest.check_unseen([Case("x", patient, {})], [image])
    assert "patient-seen" not in path.read_text()


def test_other_weights_or_another_fusion_are_other_models():
    def identify(weights, share):
        return identify_models([weights], "guide", {"yoda": share})

    assert len({identify("a", 0.5), identify("a", 0.5), identify("b", 0.5), identify("a", 1)}) == 3


def test_a_manifest_knows_another_visit_whatever_a_sheet_calls_its_patient(tmp_path, phantom_store):
    store = phantom_store.only([])
    store._files = {("BraTS-GLI-00001-000", "scan"): phantom_store._files["a", "scan"]}
    write_manifest([Case("BraTS-GLI-00001-000", "P1", {})], store, tmp_path / "manifest.json")
    manifest = Manifest.read(tmp_path / "manifest.json")
    assert manifest.has_seen(Case("BraTS-GLI-00001-001", "P7", {}), "")
    assert not manifest.has_seen(Case("BraTS-GLI-00002-001", "P7", {}), "")
