"""Whether a brain case is sound."""

from collections.abc import Mapping

from virtual_contrast.brain.scans import read_scans, read_synthetic, read_targets
from virtual_contrast.data.cases import Case


def check_case(
    case: Case, enhancing_label: int | None, synthetic: Mapping[str, bool | None]
) -> str:
    """Read all its files, and return the hash of its T1. `synthetic` holds each `rescale`."""
    scans = read_scans(case)
    if "t1c" in case.files:
        read_targets(case, scans.brain, enhancing_label)
    for key in sorted(synthetic.keys() & case.files.keys()):
        read_synthetic(case.files[key], scans.own_grid, scans.brain, synthetic[key])
    return scans.image_hash
