import csv

import pytest

from competition.core.downloads import spreadsheet


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "＝", " =", "\t=", "\r\n+"])
def test_text_that_could_start_a_formula_stays_text_and_a_number_a_number(start):
    (row,) = csv.reader([spreadsheet([[f"{start}1+A1", -1.5, "a=b"]]).decode()])
    assert row == [f"'{start}1+A1", "-1.5", "a=b"]
