"""Every rating here is invented."""

import math
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from virtual_contrast.cli.main import app
from virtual_contrast.data.sheets import read_sheet
from virtual_contrast.readers.statistics import kendalls_w

DIAGNOSIS = "reader,case,mode,birads,pathology"
KEY = "item,task,truth\n" + "\n".join(
    ["a,,real", "b,,real", "c,,real", "d,,synthetic", "e,,synthetic", "q,quality,synthetic"]
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyse(*sheets, key=False, fails=False):
    names = [f"{number}.csv" for number in range(len(sheets))]
    for name, lines in zip(names, sheets, strict=True):
        Path(name).write_text("\n".join(lines))
    Path("key.csv").write_text(KEY)
    options = ["--ratings", *names, "--out=out", *["--key=key.csv"] * key]
    result = CliRunner().invoke(app, ["reader-study", "analyse", *options])
    assert (result.exit_code != 0, Path("out").exists()) == (fails, not fails), result.output
    return result.output


def figures(table, *columns):
    rows = read_sheet(Path("out", f"{table}.csv"), [])
    return [[float(row[column] or "nan") for column in columns] for row in rows]


def test_the_papers_table_3_and_kappa_between_its_modes():
    rows = [
        f"{reader},{case},{mode},{'4B' if case < positives else 2},{pathology}"
        for mode, positives in {"a": 13, "b": 14, "c": 13}.items()
        for case, pathology in enumerate(["malignant"] * 10 + ["benign"] * 11)
        for reader in "xyz"
    ]
    analyse([DIAGNOSIS, *rows])
    percent = np.round(
        100 * np.array(figures("diagnosis", "sensitivity", "specificity", "ppv", "npv")), 2
    )
    assert percent.tolist() == [
        [100, 72.73, 76.92, 100],
        [100, 63.64, 71.43, 100],
        [100, 72.73, 76.92, 100],
    ]
    assert figures("diagnosis", "sensitivity_low")[0] == pytest.approx([0.025**0.1])
    # They agree on 20 of 21 cases, and by chance on (13 x 14 + 8 x 7) / 441.
    kappa = (420 - 238) / (441 - 238)
    assert np.ravel(figures("agreement", "value")) == pytest.approx([kappa, 1, kappa, 1, 1, 1])


def test_kendalls_w_by_hand():
    # The rank sums 4, 6, 8 and 12 lie 35 in squares from their mean.
    assert kendalls_w(np.array([[1, 2, 3, 4], [2, 1, 3, 4], [1, 3, 2, 4]]))[0] == pytest.approx(
        12 * 35 / 540
    )
    # With one tie, the sums 2.5, 3.5 and 6 give 6.5.
    assert kendalls_w(np.array([[2, 2, 5], [1, 3, 4]]))[0] == pytest.approx(12 * 6.5 / (96 - 2 * 6))
    assert math.isnan(kendalls_w(np.array([[1, 2, 3]]))[0])


def test_a_tie_is_positive_and_a_missing_rating_is_not_negative():
    rows = [
        "x,1,a,4,malignant",
        "y,1,a,3,",
        "x,2,a,5,M",
        "y,2,a,,",
        "z,2,a,0,",
        "x,3,a,n/a,malignant",
    ]
    assert "6 ratings are missing" in analyse([DIAGNOSIS, *rows])
    assert figures("diagnosis", "sensitivity", "cases", "missing_cases") == [[1, 2, 1]]
    assert math.isnan(figures("diagnosis", "specificity")[0][0])


def test_discrimination_and_quality_as_spreadsheets_save_them():
    answers = [
        "\ufeffReader; Item ;ANSWER;notes",
        "Ann;A;Real;",
        ";;;",
        "ann ;b;s;hard",
        "ANN;d;r",
        "Ann;e;synthetic",
    ]
    scores = [
        "reader\titem\taspect\tscore",
        "x\tq\tShape\t4,0",
        "x\tq\tglands\t3.0",
        "y\tq\tshape\t",
    ]
    analyse(answers, scores, key=True)
    assert figures("discrimination", "accuracy", "precision", "rated", "missing") == [
        [0.5, 0.5, 4, 1]
    ]
    quality = np.nan_to_num(figures("quality", "share", "missing"), nan=-1)
    assert quality.tolist() == [[1, 0], [0, 0], [-1, 1], [-1, 1]]


def test_every_bad_row_is_named():
    output = analyse(
        ["reader,item,answer", "x,a,real", "X,a,real", "x,zz,real", "x,b,maybe", "x,q,real"],
        ["reader,item,aspect,score", "x,q,shape,6", "x,q,glands,3.5"],
        [DIAGNOSIS, "x,1,a,7,benign", "y,1,a,2,malignant", "x,2,a,3A,benign"],
        key=True,
        fails=True,
    )
    said = [
        "0.csv, line 3: x, a is rated twice: also in 0.csv, line 2",
        "0.csv, line 4: the key has no item zz",
        "0.csv, line 5: its answer is 'maybe'",
        "0.csv, line 6: the key has no item q for discrimination",
        "1.csv, line 2: its score is '6'",
        "1.csv, line 3: its score is '3.5'",
        "2.csv, line 2: its birads is '7'",
        "2.csv, line 3: case 1 is both malignant and benign",
        "2.csv, line 4: its birads is '3a'",
    ]
    assert all(problem in line for problem, line in zip(said, output.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["reader,item,answer", "x,a,real"], "needs the --key"),
        (["reader,case,birads", "x,1,2"], "needs the columns of one task"),
        (
            ["Reader,Case,Mode,BI-RADS,Pathology", "x,007,a,2,b", "y,7,a.,2,b"],
            "zeros a spreadsheet",
        ),
        ([DIAGNOSIS, "x,1,a,2,"], "case 1 has no pathology"),
    ],
)
def test_what_cannot_be_analysed(lines, message):
    assert message in analyse(lines, fails=True)
