"""Excel workbooks."""

import datetime
import re
from zipfile import ZipFile

import openpyxl
import pytest

import toolkit as tk


def workbook(path, **contents):
    book = openpyxl.Workbook()
    for name, rows in contents.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "data.xlsx")
    return path / "data.xlsx"


def test_a_workbook_with_notes_a_title_and_numbers_typed_as_text(tmp_path):
    rows = [["Title"], [], [None, "a", "b", "ill"], [None, 1.234, "2,5", True], [None, "3", 4, False]]
    data = tk.read(workbook(tmp_path, notes=[["Read me"]], data=rows))
    assert (data.X.tolist(), data.labels.tolist()) == ([[1.234, 2.5], [3, 4]], ["True", "False"])
    assert (data.rows.tolist(), data.notes[0]) == ([4, 5], "read sheet data")


def test_a_workbook_with_two_tables_needs_a_choice(tmp_path):
    path = workbook(tmp_path, one=[[1, "p"], [2, "q"]], two=[[3, "p"], [4, "q"]])
    assert tk.read(path, sheet="two").X.tolist() == [[3], [4]]
    with pytest.raises(ValueError, match=r"one, two\. Choose one with sheet="):
        tk.read(path)


def rewritten(path, *changes):
    """The workbook with each (pattern, replacement) made in its XML, as another program would write it."""
    with ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    for pattern, replacement in changes:
        assert any(re.search(pattern, xml) for xml in parts.values()), pattern
        parts = {name: re.sub(pattern, replacement, xml) for name, xml in parts.items()}
    with ZipFile(path, "w") as book:
        for name, xml in parts.items():
            book.writestr(name, xml)
    return path


PLAIN = [["a", "b", "class"], [1, 5, "p"], [2, 6, "q"]]
FORMULAS = [["a", "b", "class"], [1, "=A2-1", "p"], [2, "=A3-1", "q"]]
NO_VALUE = r"<v ?/>|<v></v>"


def test_a_date_is_not_a_number(tmp_path):
    rows = [["a", "when", "class"], [1, datetime.date(2024, 1, 5), "p"], [2, datetime.date(2024, 1, 6), "q"]]
    with pytest.raises(ValueError, match=r"has '2024-01-05.*drop=2"):
        tk.read(workbook(tmp_path, data=rows))


@pytest.mark.parametrize("changes", [[], [(NO_VALUE, "<v>0</v>")]], ids=["openpyxl", "XlsxWriter"])
@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (FORMULAS, r"2 \(b\)"),
        ([["a", "result"], [1, '=IF(A2>1,"p","q")'], [2, '=IF(A3>1,"p","q")']], r"2 \(result\)"),
        ([["a", "class"], [1, 0], [2, 1], ["=A3+1", "=1-B3"]], r"1 \(a\), 2 \(class\)"),
    ],
    ids=["feature", "label", "row"],
)
def test_formulas_that_were_never_calculated(tmp_path, changes, rows, column):
    with pytest.raises(ValueError, match=f"formulas have not been calculated in column {column}"):
        tk.read(rewritten(workbook(tmp_path, data=rows), *changes), skip_incomplete=True)


def test_formulas_that_were_calculated_or_are_not_used(tmp_path):
    assert tk.read(workbook(tmp_path, data=FORMULAS), drop="b").X.tolist() == [[1], [2]]
    zeros = (NO_VALUE, "<v>0</v>")
    by_excel = rewritten(workbook(tmp_path, data=FORMULAS), zeros, ('fullCalcOnLoad="1"', ""))
    assert tk.read(by_excel).X.tolist() == [[1, 0], [2, 0]]
    supplied = rewritten(workbook(tmp_path, data=FORMULAS), zeros, ("A3-1</f><v>0", "A3-1</f><v>1"))
    assert tk.read(supplied).X.tolist() == [[1, 0], [2, 1]]


def test_formulas_that_give_empty_text_are_blank(tmp_path):
    path = rewritten(workbook(tmp_path, data=[*PLAIN, ['=""']]), ('<c r="A4"', '<c r="A4" t="str"'))
    assert tk.read(path).rows.tolist() == [2, 3]


def test_a_far_row_and_far_styled_cells_are_read(tmp_path):
    far = (r'r="([A-C]?)3"', r'r="\g<1>2000000000"')
    data = tk.read(rewritten(workbook(tmp_path, data=PLAIN), far, ("</row>", '<c r="XFD1" s="0"/></row>')))
    assert (data.X.tolist(), data.rows.tolist()) == ([[1, 5], [2, 6]], [2, 2_000_000_000])
    assert data.columns == PLAIN[0]


def test_a_row_longer_than_excel_allows_is_refused(tmp_path):
    with pytest.raises(ValueError, match="limit of 16,384 cells in a row"):
        tk.read(rewritten(workbook(tmp_path, data=PLAIN), ("</row>", "<c/>" * 16_384 + "</row>")))
