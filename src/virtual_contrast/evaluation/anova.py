"""EDLS's comparison of methods: an ANOVA for each metric, then every pair."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas
from scipy.stats import ttest_rel
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from virtual_contrast.data.sheets import read_sheet, write_sheet
from virtual_contrast.study.methods import NO_IMAGE, ORACLE, REFERENCE_IMAGES

METRICS = ("psnr", "ssim", "mse", "mae", "pearson_r")

Row = dict[str, object]


def repeated_anova(by_patient: Any) -> Row:
    """Of a frame with a row for each patient and a column for each method."""
    values = by_patient.rename_axis(index="patient", columns="method").stack().rename("value")
    table = anova_lm(ols("value ~ C(method) + C(patient)", values.reset_index()).fit())
    effect, error = table.loc["C(method)"], table.loc["Residual"]
    freedoms = {"df_methods": int(effect["df"]), "df_error": int(error["df"])}
    return {"f": float(effect["F"]), **freedoms, "p_value": float(effect["PR(>F)"])}


def pairwise(by_patient: Any) -> Iterator[Row]:
    """Paired t-tests. Holm's family is all pairs."""
    pairs = list(itertools.combinations(by_patient.columns, 2))
    p_values = [
        float(ttest_rel(by_patient[a], by_patient[b]).pvalue)
        if (by_patient[a] != by_patient[b]).any()
        else 1.0
        for a, b in pairs
    ]
    corrected = multipletests(p_values, method="holm")[1]
    for (first, second), p_value, p_holm in zip(pairs, p_values, corrected, strict=True):
        difference = float((by_patient[first] - by_patient[second]).mean())
        names = {"method": first, "other": second, "difference": difference}
        yield {**names, "p_value": p_value, "p_holm": float(p_holm)}


def write_anova(cases: Path, anova: Path, pairs: Path) -> None:
    """Among the synthesisers alone, since a reference row would make any ANOVA significant."""
    rows = [row.cells for row in read_sheet(cases, ["cohort", "method", "patient"])]
    frame = pandas.DataFrame(rows)
    frame = frame[~frame["method"].isin([*REFERENCE_IMAGES, NO_IMAGE, ORACLE])]
    omnibus, paired = [], []
    for (cohort, own), metric in itertools.product(frame.groupby("cohort", sort=False), METRICS):
        values = own.assign(value=pandas.to_numeric(own[metric]))
        by_patient = values.pivot_table("value", "patient", "method", sort=False).dropna()
        if min(by_patient.shape) > 1:
            names = {"cohort": cohort, "metric": metric, "n": len(by_patient)}
            omnibus.append(names | repeated_anova(by_patient))
            paired += [names | row for row in pairwise(by_patient)]
    write_sheet(anova, omnibus, ["cohort"])
    write_sheet(pairs, paired, ["cohort"])
