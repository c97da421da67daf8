import pytest

from virtual_contrast.data.sheets import read_sheet


@pytest.mark.slow
def test_the_benchmark_needs_no_data_and_writes_its_table(empty, monkeypatch):
    monkeypatch.delenv("VIRTUAL_CONTRAST_TEST_DATA", raising=False)
    assert "a phantom" in empty.run("benchmark", "guard-map")
    columns = ["stage", "device", "baseline_seconds", "seconds", "speedup", "peak_mb"]
    (row,) = read_sheet(empty.folder / "results/benchmarks/speed.csv", columns)
    assert list(row.cells)[: len(columns)] == columns
    ratio = float(row["baseline_seconds"]) / float(row["seconds"])
    assert float(row["speedup"]) == pytest.approx(ratio)
