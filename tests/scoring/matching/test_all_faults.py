"""A refusal has every fault of the file, and names the file once."""

import pytest

from competition.courses.class_lists import read_class_list
from scoring.command import main
from scoring.faults import Refusal
from scoring.reading import read_table
from tests.scoring.matching.test_column_roles import refusal


@pytest.mark.parametrize("mark", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("last", "others"),
    [
        (["9,5", "10,5"], []),
        (["9,NA"], ["missing_ids", "missing_values"]),
        (["9,Inf", "9,5", "77,5"], ["unknown_ids", "repeated_ids", "missing_ids", "infinite_values"]),
        (["id,y", "9,5", "10,5"], ["repeated_header"]),
    ],
)
def test_a_row_that_is_too_long_hides_no_other_fault(mark, last, others):
    lines = ["id,y", "1,5", "2,5,7", *(f"{n},5" for n in range(3, 9)), *last]
    codes, message = refusal("\n".join(lines).replace(",", mark), ids=[str(n) for n in range(1, 11)])
    assert codes == ["ragged_rows", *others]
    assert "on line 3" in message


def test_nor_does_a_number_that_could_be_read_two_ways():
    codes, _message = refusal('id,y\n99999,"1,234"\n100000,NA\n')
    assert codes == ["missing_ids", "ambiguous_numbers", "missing_values"]


def test_nor_in_a_class_list_and_a_table_is_still_refused():
    text = b"Name,Email\nA,a@u.edu\nB, Jr,b@u.edu\nC,c@u.edu\nD,d at u\nE,e@u.edu\nF,f@u.edu\n"
    with pytest.raises(Refusal, match=r"more cells.*line 3.*Line 5"):
        read_class_list(text)
    with pytest.raises(Refusal, match="more cells"):
        read_table(text)


@pytest.mark.parametrize(
    "text",
    [
        "id,y\n1,5\n1,6\n2,7\n",
        "id,y\n1,5\n,6\n2,7\n",
        "id,y\n1,5\n2,\n3,7\n",
        "id,y,Usage\n1,5,Public\n2,6,Secret\n",
        "id,y\n1,a\n2,b\n",
        "id\n1\n2\n",
    ],
)
def test_a_fault_of_the_solution_says_so_once(text, tmp_path, capsys):
    (solution := tmp_path / "a.csv").write_text(text)
    assert main([str(solution), str(solution), "--metric", "mse"]) == 1
    assert capsys.readouterr().err.casefold().count("solution") == 1
