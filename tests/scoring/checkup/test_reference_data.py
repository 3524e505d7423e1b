from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from scoring.checkup import Earlier, check_up, fingerprint
from scoring.metrics import get_metric
from scoring.preparing import Recipe, Split, prepare_table
from scoring.reading import read_table
from tests.scoring.preparing.tables import boards


def look_over(table, metric, earlier=(), seed=1, **choices):
    prepared = prepare_table(table, Recipe(seed, **choices), get_metric(metric))
    checkup = check_up(prepared, get_metric(metric), earlier=earlier)
    return prepared, {(found.code, found.column) for found in checkup.findings}


def test_the_leaks_in_the_motor_claims_are_found(reference_data):
    table = read_table((reference_data / "dataCar.csv").read_bytes())
    found = look_over(table, "auc", target="clm")[1]
    assert found == {("leak", "numclaims"), ("leak", "claimcst0"), ("constant_column", "X_OBSTAT_")}
    assert look_over(table, "auc", target="clm", drop=tuple(column for _, column in found))[1] == set()


def test_a_log_wage_is_found_to_leak_the_wage(reference_data):
    table = read_table((reference_data / "CPS1988.csv").read_bytes())
    assert look_over(table, "mse", target="wage")[1] == {("chance_repeats", None)}
    logs = pa.array(np.log(table.numbers("wage")).round(3).astype(str))
    logged = replace(
        table, cells=table.cells.append_column("logwage", logs), numeric=table.numeric | {"logwage"}
    )
    assert look_over(logged, "mse", target="wage")[1] == {("chance_repeats", None), ("leak", "logwage")}


def test_halves_of_a_survey_are_told_from_the_same_half_twice(reference_data):
    table = read_table((reference_data / "CPS1988.csv").read_bytes())
    halves = np.array_split(np.random.default_rng(0).permutation(len(table.cells)), 2)
    first, second = (replace(table, cells=table.cells.take(rows)) for rows in halves)
    earlier = [Earlier("Last year", fingerprint(look_over(first, "mse", seed=2, target="wage")[0]))]
    assert ("earlier_competition", None) in look_over(first, "mse", earlier, target="wage")[1]
    assert ("earlier_competition", None) not in look_over(second, "mse", earlier, target="wage")[1]


@pytest.mark.parametrize("target", ["PriceRecievedFarmers", "USEndingStocks", "USTotalUse", "WorldTotalUse"])
def test_the_corn_series_splits_by_year_with_warnings_of_small_boards(reference_data, target):
    table = read_table((reference_data / "corn_stocks.csv").read_bytes())
    small = {("small_public", None), ("small_private", None)}
    prepared, found = look_over(table, "rmse", target=target, split=Split.TIME, split_column="Year")
    assert found == small | {("public_rows_visible", None)}
    spans = [(min(years), max(years)) for years in boards(prepared, "Year")]
    assert spans == [("1975", "2008"), ("2009", "2011"), ("2012", "2017")]
    assert look_over(table, "rmse", target=target, split=Split.RANDOM)[1] == small | {
        ("neighbours_in_time", None)
    }
