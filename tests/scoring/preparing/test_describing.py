import pyarrow as pa
import pytest

from scoring.preparing.describing import describe
from tests.scoring.preparing.tables import people, prepare


@pytest.mark.parametrize("length", [1, 400])
def test_short_and_long_texts_are_tallied_alike(length):
    letters = ["d", "b", None, "c", "b", "a", "c", "e", "c", "a"]
    cells = pa.chunked_array([[letter and letter * 40 + "." * length for letter in letters]])
    summary = describe("x", cells, False, prepare(people()).solution.task)["summary"]
    assert summary == f"5 values; commonest “{'c' * 40}…” 30.0%, “{'b' * 40}…” 20.0%, “{'a' * 40}…” 20.0%"
