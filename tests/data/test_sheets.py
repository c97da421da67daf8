import pytest

from virtual_contrast.data.sheets import read_sheet, write_sheet
from virtual_contrast.errors import InputError


def read(tmp_path, content):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(row["case"], row["split"]) for row in read_sheet(path, ["case", "split"])]


@pytest.mark.parametrize(
    "text",
    [
        "case,split\n007,train\nNA,test\n",
        "case;split\r\n007;train\r\nNA;test",
        "case\tsplit\r007\ttrain\rNA\ttest\r",
        '\ufeff Case , "SPLIT"\n\n 007 , train\n,\n"NA","test"\n',
        "My cohort, 2024\n\nnote,split,case,\nx,train,007,\n,test,NA,\n",
        "sep=;\ncase;split;note\n007;train;a, b\nNA;test\n",
    ],
)
def test_sheets_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [("007", "train"), ("NA", "test")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,split\na,train\n", "needs a header with the columns case, split"),
        ("", "needs a header"),
        ("case,split\n", "no rows"),
        ("case,split\na,\n", "line 2: a has no split"),
        ("case,split\na,b,train\n", "line 2: more cells"),
        ("case,split,Split\na,train,test\n", "column split twice"),
        ("case,split\né,train\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_broken_sheets_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_names_stay_text_in_a_spreadsheet_and_come_back_whole(tmp_path):
    names = ["=1+1", "'=x", "-a", "it's"]
    write_sheet(tmp_path / "a.csv", [{"case": name, "value": -1.5} for name in names])
    assert (tmp_path / "a.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
    assert [row["case"] for row in read_sheet(tmp_path / "a.csv", ["case"])] == names
