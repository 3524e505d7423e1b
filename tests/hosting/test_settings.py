"""Every declared setting goes through every interface, with the same bounds."""

import tomllib
from datetime import UTC, datetime, timedelta
from enum import Enum

import pytest
import tomli_w
from django.urls import reverse

from competition.cloning.actions import clone_competition
from competition.core.storage import store
from competition.courses.access import course_access
from competition.hosting.models import ALL_RULES, RULES, TEAM_RULES, Competition
from competition.hosting.plan import PLAN_SETTINGS, Plan
from scoring.settings import Fixed, values_of
from tests.scoring.reading.files import workbook
from tests.support import data
from tests.support.cast import Contest, error_codes
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

SETTINGS = {**ALL_RULES, **PLAN_SETTINGS}
DEADLINE = (datetime.now(UTC) + timedelta(days=7)).replace(hour=12, minute=0, second=0, microsecond=0)
TABLE = data.wages(200)
DATED = TABLE.assign(day="25/03/2024")

# A value other than the default, for the settings where `example` can't make one up.
EXAMPLES = {
    "opens_at": DEADLINE - timedelta(days=9),
    "deadline": DEADLINE + timedelta(days=1),
    "reveal_at": DEADLINE + timedelta(days=2),
    "sheet": "Wages",
    "encoding": "windows-1250",
    "header_row": 1,
    "skip_rows": (2, -1),
    "missing_values": ("education=12",),
    "text_columns": ("education",),
    "number_columns": ("education",),
    "date_columns": ("day",),
    "target": "experience",
    "more_targets": ("experience",),
    "target_metrics": ("mae", "r2"),
    "target_weights": (2.0, 1.0),
    "positive": "0",
    "drop": ("region",),
    "keep": ("region",),
    "split": "stratified",
    "split_column": "education",
    "test_from": "15",
    "truth_column": "experience",
    "metric": "mae",
    "side_metrics": ("r2",),
    "quantile": 0.9,
    "quantiles": (0.1, 0.9),
    "interval": 0.8,
    "power": 1.2,
    "class_order": ("1", "0"),
    "formula": "education * (p - y)^2",
}
# The other choices without which a setting would be refused as having no effect.
NEEDS = {
    "sheet": {"data": workbook(Wages=[list(TABLE), *TABLE.to_numpy().tolist()], Notes=[["Hourly"]])},
    "encoding": {"data": data.to_csv(TABLE).replace(b"region", b"regi\xf3n")},
    "date_columns": {"data": DATED},
    "date_order": {"data": DATED, "date_columns": ["day"]},
    "target_metrics": {"target": ["wage", "experience"]},
    "target_weights": {"target": ["wage", "experience"]},
    "positive": {"data": data.claims(400), "target": "claim", "metric": "auc"},
    "split_column": {"split": "group", "split_column": "experience"},
    "test_from": {"time_column": "education"},
    "horizon": {"data": data.series(), "target": "sales"},
    "outcomes": {"data": data.series(), "target": "sales", "horizon": 4},
    "quantile": {"metric": "pinball"},
    "quantiles": {"metric": "wis"},
    "interval": {"metric": "interval_score"},
    "power": {"metric": "tweedie_deviance"},
    "class_order": {"data": data.claims(400), "target": "claim", "metric": "qwk"},
    "formula": {"metric": "formula", "formula": "abs(p - y)"},
}


def example(setting):
    if setting.name in EXAMPLES:
        return EXAMPLES[setting.name]
    if setting.choices:
        return list(setting.choices)[1]
    if setting.purpose:
        return "education"
    return {
        bool: not setting.default,
        int: 7,
        float: 0.5,
        str: "Text",
        datetime: DEADLINE - timedelta(days=1),
    }[setting.type]


def plain(value):
    return value.value if isinstance(value, Enum) else value


def by_api(contest, setting, value):
    path = f"{contest.path}/team-rules" if setting.name in TEAM_RULES else contest.path
    value = value.isoformat() if isinstance(value, datetime) else value
    return contest.cast.teacher.patch(path, **{setting.name: value}), contest


def by_page(contest, setting, value):
    page = "settings" if setting.name in RULES else "teams"
    address = (
        f"{contest.page}/manage/{page}"
        if setting.name in ALL_RULES
        else reverse("change-plan", args=[contest.slug])
    )
    web = contest.cast.teacher.web
    shown = web.get(address)
    assert f'name="{setting.name}"' in shown.text
    if isinstance(value, datetime):
        value = f"{value.astimezone(contest.cast.course.zone):%Y-%m-%dT%H:%M}"
    if setting.type == tuple[float, ...] or setting.name in ("class_order", "skip_rows"):
        value = ", ".join(map(str, value))
    typed = value * 100 if setting.is_share else value
    return web.post(address, form_values(shown) | {setting.name: typed}), contest


def by_file(contest, setting, value):
    document = tomllib.loads(exported(contest))
    (document["teams"] if setting.name in TEAM_RULES else document)[setting.name] = plain(value)
    if setting.name in ("metric", "more_targets"):
        del document["side_metrics"]
    response = from_file(contest.cast, tomli_w.dumps(document), data=table_for(setting))
    return response, Contest(contest.cast, response.json().get("competition", {}).get("slug"))


INTERFACES = (by_api, by_page, by_file)


def table_for(setting):
    return NEEDS.get(setting.name, {}).get("data", TABLE)


def draft_for(cast, setting):
    return cast.draft(**{"data": TABLE, "deadline": DEADLINE.isoformat()} | NEEDS.get(setting.name, {}))


def stored(access, setting):
    competition = access.competition
    return (values_of(competition, ALL_RULES) | Plan.of(competition.scoring).values)[setting.name]


def each_setting(keep=lambda setting: True):
    return pytest.mark.parametrize("setting", [*filter(keep, SETTINGS.values())], ids=lambda each: each.name)


@each_setting()
@pytest.mark.thorough
def test_it_is_set_by_each_interface_then_logged_exported_and_cloned(cast, setting):
    value = example(setting)
    for interface in INTERFACES if setting.section else (by_api, by_file):
        contest = draft_for(cast, setting)
        assert stored(contest.access(cast.teacher), setting) != value
        response, contest = interface(contest, setting, value)
        assert response.status_code < 400, (interface, response.content)
        assert stored(contest.access(cast.teacher), setting) == value, interface
        if interface is not by_file and setting.name not in ("metric", "side_metrics"):
            name = (
                Competition._meta.get_field(setting.name).verbose_name
                if setting.name in ALL_RULES
                else setting.label
            )
            assert any(f"“{name}”" in line or line == f"Edited the {name}." for line in contest.log()[:2])

    document = tomllib.loads(exported(contest))
    if setting.lines:
        assert document[f"{setting.name}_file"]
    elif setting.name == "more_targets":
        assert document["target"] == ["wage", *value]
    else:
        written = (document | document["teams"])[setting.name]
        assert (written if setting.type is datetime else type(value)(written)) == value

    source, into = contest.access(cast.teacher), course_access(cast.teacher.user, cast.course.slug)
    table = table_for(setting)
    content = table if isinstance(table, bytes) else data.to_csv(table)
    other = {"data": {"key": store(content + b"\n"), "filename": "next.csv"}}
    with_new_data, with_same_rows = (
        stored(clone_competition(source, into, 0, sources=sources).access, setting)
        for sources in (other, None)
    )
    assert (with_new_data == value) is not setting.is_secret
    assert (with_same_rows == value) is not setting.is_spent


@each_setting(lambda setting: setting.bounds and setting.name != "header_row")  # neither end names a target
@pytest.mark.thorough
def test_each_interface_has_the_same_bounds(cast, setting):
    low, high = setting.bounds
    step = 1 if setting.type is int else 0.25
    contest = draft_for(cast, setting)
    for value in (low - step, low, high, high + step):
        is_allowed = low <= value <= high and not (setting.check and setting.check(value))
        is_allowed &= (setting.name, value) != ("horizon", high)  # longer than any series
        for interface in INTERFACES:
            response, changed = interface(contest, setting, value)
            assert (response.status_code < 400) is is_allowed, (interface, value, response.content)
            if is_allowed:
                assert stored(changed.access(cast.teacher), setting) == value
            elif interface is not by_page:
                assert (response.status_code, error_codes(response)) == (422, [setting.name])


@each_setting()
def test_it_is_fixed_when_its_declaration_says(cast, setting):
    contest = draft_for(cast, setting)
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    if setting.fixed is not Fixed.BY_PUBLISHING:
        contest.reveal()
    before = stored(contest.access(cast.teacher), setting)
    response, _contest = by_api(contest, setting, example(setting))
    assert response.status_code == (200 if setting.fixed is Fixed.NEVER else 403), response.content
    assert (stored(contest.access(cast.teacher), setting) == before) is (setting.fixed is not Fixed.NEVER)


def test_what_decides_results_is_fixed_in_time():
    def fixed(when):
        return {name for name, each in SETTINGS.items() if each.fixed is when}

    assert fixed(Fixed.BY_REVEAL) >= {
        "opens_at",
        "deadline",
        "late_days",
        "reveal_at",
        "final_picks",
        *TEAM_RULES,
    }
    assert fixed(Fixed.BY_PUBLISHING) >= {"seed", "target", "drop", "split", "train_share", "public_share"}


def test_the_log_gives_a_choice_in_words_but_never_the_seed(cast):
    contest = cast.draft(data=TABLE)
    contest.change(train_share=0.6, drop=["region"], seed=987654321)
    assert contest.log()[1:4] == [
        "Changed “Training rows (%)” from 80% to 60%.",
        "Changed “Columns to leave out” from none to region.",
        "Changed “Seed”.",
    ]


def test_no_two_settings_share_a_name():
    assert not ALL_RULES.keys() & PLAN_SETTINGS.keys()


def test_a_rule_is_checked_by_its_fields_validators_alone():
    for name, each in ALL_RULES.items():
        assert each.check is None
        assert "bounds" not in Competition._meta.get_field(name).setting
