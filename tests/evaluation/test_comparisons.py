import numpy as np
import pytest

from virtual_contrast.evaluation.comparisons import paired_tests


def test_signed_ranks_and_holms_correction_by_hand():
    ranks = np.arange(1.0, 9)
    tests = paired_tests(
        {
            "always better": np.r_[ranks, np.nan],
            "once slightly worse": np.r_[-1, ranks[1:]],
            "the same": np.zeros(8),
        }
    )
    assert tests == {
        "always better": pytest.approx({"p_value": 2 / 256, "p_holm": 6 / 256}),
        "once slightly worse": pytest.approx({"p_value": 4 / 256, "p_holm": 8 / 256}),
        "the same": {"p_value": 1, "p_holm": 1},
    }
