"""The demo's forecasting league: generated monthly sales, with three revealed rounds and an open one."""

from collections.abc import Callable
from datetime import timedelta

import numpy as np
import pandas as pd
from django.utils import timezone
from scipy.signal import lfilter

from competition.accounts.models import User
from competition.baselines.actions import remove_baseline
from competition.core.paths import FIXTURES
from competition.courses.access import CourseAccess
from competition.hosting.access import Access, competition_access
from competition.hosting.drafts import create_competition
from competition.hosting.models import Competition
from competition.hosting.plan import Plan, store_sources
from competition.ops.demo.files import as_upload, do_waiting_work, download
from competition.ops.demo.students import STUDENTS
from competition.publishing.actions import publish
from competition.publishing.reveal import reveal
from competition.rounds.making import cut_into_rounds
from competition.submissions.intake import SubmissionDetails, submit
from competition.team_rules.team_names import rename_own_team
from scoring.arrays import Floats
from scoring.task import TEST_FILE, TRAIN_FILE

ROUNDS, HORIZON, DAYS = 4, 3, 28
SHOPS, MONTHS, SEASON = 12, 72, 12
_AHEAD = np.arange(HORIZON)


def _regression(years: int, persistence: float) -> Callable[[Floats], Floats]:
    """A trend and months' means in logs, fitted to the last years, plus what is left of the last shock."""

    def forecast(sales: Floats) -> Floats:
        logs = np.log(sales[-years * SEASON :])
        times = np.arange(len(logs) + HORIZON)
        design = np.column_stack([times, np.eye(SEASON)[times % SEASON]])
        fitted = design @ np.linalg.lstsq(design[:-HORIZON], logs)[0]
        shock = logs[-1] - fitted[-HORIZON - 1]
        return np.asarray(np.exp(fitted[-HORIZON:] + shock * persistence ** (_AHEAD + 1)))

    return forecast


# One for each of `STUDENTS`: from a shop's past sales to its next months'.
_METHODS: list[tuple[str, Callable[[Floats], Floats]]] = [
    ("Trend and months", _regression(4, 0)),
    ("Trend, months and AR(1) errors", _regression(4, 0.7)),
    ("Last year, scaled by growth", lambda y: y[_AHEAD - SEASON] * y[-3:].sum() / y[-15:-12].sum()),
    ("Two years of trend and months", _regression(2, 0.5)),
    ("Mean of the last two years' months", lambda y: (y[_AHEAD - SEASON] + y[_AHEAD - 2 * SEASON]) / 2),
    ("Last year's mean", lambda y: np.full(HORIZON, y[-SEASON:].mean())),
    ("Trend, months and a random walk", _regression(3, 1)),
    ("Last year plus 3%", lambda y: 1.03 * y[_AHEAD - SEASON]),
]
# By round and student: one misses a round, and the visitor has yet to send a file for the open one.
_ABSENT = {(2, 4), (4, 0), (4, 3), (4, 5)}


def build_league(course: CourseAccess, students: list[User]) -> None:
    sources = store_sources({"data": as_upload("shops.csv", _sales())})
    today = timezone.now().astimezone(course.course.zone).replace(hour=17, minute=0, second=0, microsecond=0)
    draft = create_competition(
        course,
        Plan(sources).choosing(target="sales", metric="mase", horizon=HORIZON, unit_column="shop"),
        title="Shop sales league",
        description=(FIXTURES / "demo" / "league.md").read_text("utf-8"),
        deadline=today + timedelta(days=6),
    )
    remove_baseline(draft, "linear")  # slow, and the league is measured against the seasonal naive forecast
    league = cut_into_rounds(draft, ROUNDS, days=DAYS, drop_worst=1)
    for one in league.rounds:
        staff, days_ago = league.to_round(one), DAYS * (ROUNDS - 1 - one.number) + 3
        publish(staff)
        _forecast(staff, one.number, students, max(days_ago + 2, 0))
        do_waiting_work()
        if one.number < ROUNDS:
            # No action moves a deadline into the past, and these rounds should look weeks old.
            Competition.objects.filter(pk=one.competition_id).update(
                deadline=today - timedelta(days=days_ago)
            )
            reveal(staff)


def _sales() -> pd.DataFrame:
    rng, months = np.random.default_rng(0), np.arange(MONTHS)
    level, trend, size, peak = (
        rng.uniform(low, high, (SHOPS, 1)) for low, high in ((5, 7), (0, 0.006), (0.1, 0.3), (0, 12))
    )
    shocks = lfilter([1], [1, -0.7], rng.normal(0, 0.04, (SHOPS, MONTHS)))
    logs = level + trend * months + size * np.cos(2 * np.pi * (months - peak) / SEASON) + shocks
    return pd.DataFrame(
        {
            "shop": np.repeat([f"Shop {letter}" for letter in "ABCDEFGHIJKL"], MONTHS),
            "month": np.tile(pd.date_range("2020-01", periods=MONTHS, freq="MS").strftime("%Y-%m"), SHOPS),
            "sales": np.exp(logs).round().ravel().astype(int),
        }
    )


def _forecast(staff: Access, number: int, students: list[User], days_ago: int) -> None:
    train, test = (download(staff, name).sort_values(["shop", "month"]) for name in (TRAIN_FILE, TEST_FILE))
    histories = train.sales.to_numpy(float).reshape(SHOPS, -1)
    for place, (student, (description, method)) in enumerate(zip(students, _METHODS, strict=True)):
        access = competition_access(student, staff.competition.slug)
        if number == 1:
            rename_own_team(access, STUDENTS[place][1])
        if (number, place) not in _ABSENT:
            forecasts = test[["id"]].assign(sales=np.concatenate([method(sales) for sales in histories]))
            submit(access, as_upload("forecasts.csv", forecasts, days_ago), SubmissionDetails(description))
