"""Rows that are named by a key of several columns, long or with a column for each series."""

import re

import numpy as np
import pandas as pd
import pytest

from scoring.combined import combine
from scoring.faults import Refusal
from scoring.matching import SubmissionSpec, solution_from_table
from scoring.matching.row_keys import RowKeys
from scoring.metrics import get_metric
from scoring.offline import score_files
from scoring.predictions import read_predictions
from scoring.preparing.keyed import match_table
from scoring.reading import read_table
from scoring.shapes import shape_of
from tests.support.data import to_csv

DAYS = pd.date_range("2024-02-10", periods=5)
ROWS = pd.MultiIndex.from_product([["New York", "7", "b"], DAYS], names=["shop", "date"]).to_frame(
    index=False
)
ROWS = ROWS.assign(sales=np.arange(15.0), cost=np.arange(15.0) + 100)
ITEMS = pd.concat([ROWS.assign(item=1), ROWS.assign(item=2, sales=ROWS.sales + 15)], ignore_index=True)


def read(sent, rows=ROWS, metric="mse", targets=("sales",), **parameters):
    rows = rows.assign(id=range(500, 500 + len(rows)))
    bound = combine([get_metric(metric).bind(parameters)] * len(targets), ())
    solution = solution_from_table(read_table(to_csv(rows[["id", *targets]])), bound, targets=targets)
    keys = RowKeys(read_table(to_csv(rows.drop(columns=["id", "sales", "cost"]))), ["shop", "date"])
    form, shape = SubmissionSpec(solution.task, solution.ids), shape_of(bound, solution.task)
    return read_predictions(to_csv(sent), form, shape, load_keys=lambda header: keys)


def wide(rows=ROWS, value="sales"):
    return rows.pivot(index="date", columns="shop", values=value).reset_index()


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d%b%Y", "%Y%m%d", "%Y-%m-%d 00:00"]
)
def test_three_columns_in_any_order_with_dates_in_any_spelling(spelling):
    sent = ITEMS.assign(date=ITEMS.date.dt.strftime(spelling), item=ITEMS["item"] * 1.0)
    sent = sent[["sales", "date", "item", "shop"]].sample(frac=1, random_state=0)
    assert read(sent, ITEMS).values.tolist() == list(range(30))


def test_a_sparse_key_is_found_too():
    rows = pd.DataFrame(
        {"shop": np.arange(40), "date": 3000 - np.arange(40), "sales": np.arange(40.0), "cost": 1}
    )
    sent = rows.drop(columns="cost")[::-1]
    assert read(sent, rows).values.tolist() == list(range(40))
    with pytest.raises(Refusal, match="“39, 3000” on line 2"):
        read(sent.assign(date=[3000, *sent.date[1:]]), rows)


def test_faults_name_the_line_and_the_key():
    sent = ROWS.drop(columns="cost")
    sent.loc[1, "date"], sent.loc[3, "shop"] = DAYS[0], "Paris"
    with pytest.raises(Refusal) as raised:
        read(sent)
    faults = {fault.code: fault.message for fault in raised.value.faults}
    assert "“Paris, 2024-02-13” on line 5" in faults["unknown_ids"]
    assert "“New York, 2024-02-10” on lines 2 and 3" in faults["repeated_ids"]
    assert "“New York, 2024-02-11”" in faults["missing_ids"]
    assert "Copy “shop” and “date” from the test file" in faults["unknown_ids"]
    assert not re.search(r"\bids?\b", " ".join(faults.values()))


def test_a_file_for_another_date_is_refused_although_its_series_tell_the_rows_apart():
    rows = ROWS[ROWS.date == DAYS[0]]
    with pytest.raises(Refusal, match="not in the test file"):
        read(rows.drop(columns="cost").assign(date=DAYS[1]), rows)


def test_ids_under_another_name_still_do_beside_a_spoiled_key():
    sent = ROWS[["shop", "sales"]].assign(date=0, row=range(500, 515))
    assert read(sent).values.tolist() == list(range(15))


@pytest.mark.parametrize("names", [{}, {"New York": "New.York", "7": "X7", "date": ""}])
def test_a_column_for_each_series(names):
    assert read(wide().rename(columns=names)).values.tolist() == list(range(15))


def test_series_that_end_apart_and_a_gap_by_its_line():
    rows = ROWS[:-2]
    assert read(wide(rows), rows).values.tolist() == read(wide(), rows).values.tolist() == list(range(13))
    with pytest.raises(Refusal, match="line 5") as raised:
        read(wide(rows))
    assert raised.value.excerpts[0].lines[0].cells[0].text == "b, 2024-02-13"
    with pytest.raises(Refusal, match="“b, 2024-02-10”"):
        read(wide().drop(columns="b"))


def test_a_wide_file_that_would_swell_is_refused():
    rows = pd.DataFrame({"shop": [f"s{n}" for n in range(1500)], "date": DAYS[0], "sales": 1.0, "cost": 1})
    with pytest.raises(Refusal, match="too large"):
        read(wide(rows).assign(remark="x" * 400_000), rows)


def test_quantiles_and_several_targets_in_every_layout():
    both = ROWS[["sales", "cost"]].to_numpy().tolist()
    side_by_side = pd.concat(
        [wide(value=v).set_index("date").add_suffix(f"_{v}") for v in ("cost", "sales")], axis=1
    )
    assert read(side_by_side.reset_index(), targets=("sales", "cost")).values.tolist() == both
    levels = ROWS.rename(columns={"sales": 0.1, "cost": 0.9})
    hub = levels.melt(["shop", "date"], var_name="output_type_id").assign(output_type="quantile")
    by_series = hub.pivot(index=["date", "output_type_id"], columns="shop", values="value").reset_index()
    named = side_by_side.rename(columns=lambda name: name.replace("sales", "q0.1").replace("cost", "q0.9"))
    for sent in (levels, hub, by_series, named.reset_index()):
        assert read(sent, metric="pinball", quantiles=(0.1, 0.9)).values.tolist() == both
    with pytest.raises(Refusal, match=r"“New York, 2024-02-10” \(line \d+\) has no 0.1"):
        read(hub[1:], metric="pinball", quantiles=(0.1, 0.9))


def test_a_history_is_read_in_the_order_of_day_and_month_that_fits_all_of_it():
    test = pd.DataFrame({"date": pd.date_range("2024-02-01", "2024-04-30")})
    days = pd.date_range("2024-01-01", "2024-02-01")
    history = read_table(to_csv(pd.DataFrame({"date": days.strftime("%m/%d/%Y"), "y": 1})))
    keys = RowKeys(read_table(to_csv(test)), ["date"])
    assert match_table(history, keys, ["y"]).positions.tolist() == [-1] * 31 + [0]
    with pytest.raises(Refusal, match="two ways"):
        match_table(read_table(b"date,y\n02/03/2024,1\n"), keys, ["y"])


@pytest.mark.parametrize("options", [{}, {"unit_column": "shop", "time_column": "date"}])
def test_scoring_with_no_site(tmp_path, options):
    def score(solution, sent, metric="mae", **more):
        for name, table in {"solution": solution, "sent": sent, **more}.items():
            (tmp_path / name).write_bytes(to_csv(table))
        files = {name: tmp_path / name for name in more}
        return score_files(tmp_path / "solution", tmp_path / "sent", [metric], **options, **files).public[
            metric
        ]

    plain, items = ROWS.drop(columns="cost"), ITEMS[["shop", "item", "date", "sales"]]
    for solution in (plain, items, plain[plain.date == DAYS[0]]):
        assert score(solution, solution.eval("sales = sales + 2")[::-1]) == 2
    assert score(plain, wide(plain.eval("sales = sales + 2"))) == 2
    assert score(ROWS, ROWS.eval("sales = sales + 2")[::-1]) == 1
    numbered = plain.assign(id=range(15))
    assert score(numbered[["id", "sales"]], plain[::-1], test=numbered.drop(columns="sales")[::-1]) == 0
    train = plain.assign(date=plain.date - pd.Timedelta(days=5), sales=plain.sales * 4)
    for more in ({}, {"test": plain.drop(columns="sales")[::-1]}) if options else ():
        assert score(plain, plain.eval("sales = sales + 2"), "mase", train=train, **more) == 0.5
