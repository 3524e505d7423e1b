"""`podium competition create` and `export`."""

import json
import shlex
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from competition.accounts.actions import issue_token
from competition.api.definitions import Definition
from competition.baselines.queries import choices_of
from competition.client import credentials
from competition.client.command import main
from competition.courses.actions import create_course
from competition.grading.queries import scheme_of
from competition.hosting.models import ALL_RULES, Competition
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain
from tests.support.manual import blocks, section

MANUAL = section("api.md", "Competitions as files")
WAGES, CLAIMS = blocks(MANUAL, "toml")
HEAD = 'title = "Wages"\ndeadline = 2099-03-12T17:00:00\n'
PLAIN = HEAD + 'metric = "mse"\ndata = "wages.csv"\ntarget = "wage"\n'
EVERYTHING = """
rules = "A \\"quoted\\" rule\\r\\nwith ünïcode \\U0001F600"
opens_at = 2099-03-01T09:00:00Z
reveal_at = 2099-04-01T09:00:00
late_days = 2
late_penalty = 0.25
total_limit = 40
final_picks = 1
open_board = true
ladder = true
side_metrics = []
drop = ["region"]
train_share = 0.6
public_share = 0.5
disguise = true
[teams]
merge_opens_at = 2099-03-05T09:00:00
[baselines.linear]
wanted = false
[[grading.parts]]
kind = "solo_tiers"
title = "Alone"
points = 4
until = 2099-03-05T09:00:00
tiers = [{ baseline = { title = "Ridge" }, share = 0.7 }]
[[grading.parts]]
kind = "taking_part"
title = "Early"
points = 1
dates = [{ by = 2099-03-03T12:00:00 }]
"""


@pytest.fixture
def podium(cast, relay, capsys):
    """As the teacher, in a folder with the data."""
    relay.run(credentials.log_in, relay.url, issue_token(cast.teacher.user, "client"))
    Path("wages.csv").write_bytes(data.to_csv(data.wages()))
    Path("description.md").write_text("# Pay\n\nIn €.", "utf-8")

    def run(*argv, status=0):
        ended, printed = relay.run(main, ["competition", *argv]), capsys.readouterr()
        assert ended == status, printed
        return printed.err if status else printed.out

    return run


@pytest.fixture
def create(podium, cast):
    def run(text, *options):
        Path("competition.toml").write_text(text, "utf-8")
        return Contest(cast, json.loads(podium("create", ".", "--json", *options))["slug"])

    return run


def essence(contest):
    competition, names = contest.competition, ("train", "test", "sample_submission", "solution")
    shown = contest.cast.teacher.get(contest.path).json()
    return {
        **{name: getattr(competition, name) for name in ALL_RULES},
        **{name: shown[name] for name in ("metric", "quantile", "side_metrics", "ladder", "task")},
        **{name: body_of(contest.cast.teacher.get(f"{contest.path}/files/{name}.csv")) for name in names},
        "scheme": scheme_of(competition),
        "unwanted": {name for name, choice in choices_of(competition).items() if not choice.wanted},
    }


def copy_of(podium, contest):
    assert "solution and the seed" in podium("export", contest.slug, "--to", "out")
    copy = Contest(contest.cast, json.loads(podium("create", "out", "--json"))["slug"])
    assert copy.slug != contest.slug
    assert essence(copy) == essence(contest)
    return copy


def test_the_manuals_commands_create_a_competition_and_next_years_copy(podium, create, cast):
    Path("competition.toml").write_text(WAGES)
    for line in blocks(MANUAL, "sh")[0].splitlines():
        podium(*shlex.split(line)[2:])
    first, second = Competition.objects.order_by("pk")
    assert (first.published_at is not None, second.published_at) == (True, None)
    assert first.deadline == datetime(2099, 3, 12, 16, tzinfo=UTC)
    assert second.deadline == datetime(2100, 3, 11, 16, tzinfo=UTC)
    assert (second.description, second.daily_limit, second.max_team_size) == ("# Pay\n\nIn €.", 3, 2)
    assert (choices_of(second)["forest"].shown, scheme_of(second).out_of) == (False, 10)
    claims = create(CLAIMS)
    assert len(claims.file("train.csv")) + len(claims.solution) == 5000
    assert all(f"`{key}`" in MANUAL or f"[{key}" in MANUAL for key in Definition.model_fields)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + EVERYTHING,
        PLAIN.replace('"mse"', '"pinball"') + 'quantile = 0.9\nsplit = "time"\nsplit_column = "education"',
        HEAD + '[simulation]\ngenerator = "claims"\nrows = 2000\nnoise = 0.5',
    ],
    ids=["everything", "by time", "generated"],
)
def test_an_export_makes_the_same_competition(podium, create, text):
    copy = copy_of(podium, create(text))
    podium("export", copy.slug, "--to", "out")  # it would refuse if a byte differed


def test_own_files_in_another_folder(podium, create):
    table = data.claims().rename_axis("id").reset_index()
    Path("own").mkdir()
    parts = {"a": table[:1500], "b": table[1500:].drop(columns="claim"), "c": table[1500:][["id", "claim"]]}
    for name, part in parts.items():
        part.to_csv(f"own/{name}.csv.gz", index=False)
    files = 'train = "own/a.csv.gz"\ntest = "own/b.csv.gz"\nsolution = "own/c.csv.gz"\n'
    copy = copy_of(podium, create(HEAD + files + 'metric = "auc"\npositive = 0'))
    assert copy.competition.scoring.task.positive == "0"
    assert Path("out/solution.csv.gz").exists()


@pytest.mark.parametrize("keys", ['test = "all.csv"\ntarget = "wage"', 'test = "x.csv"\nsolution = "y.csv"'])
def test_own_files_with_no_ids(podium, create, keys):
    train, test = data.wages(400)[:300], data.wages(400)[300:]
    for name, part in {"train": train, "all": test, "x": test.drop(columns="wage"), "y": test.wage}.items():
        part.to_csv(f"{name}.csv", index=False, header=name != "y")
    copy = copy_of(podium, create(f'{HEAD}metric = "mse"\ntrain = "train.csv"\n{keys}'))
    assert sorted(copy.solution.wage) == sorted(test.wage)


def test_a_redrawn_table_keeps_its_true_model(podium, create, cast, monkeypatch):
    monkeypatch.setattr("tests.client.relay.drain", lambda jobs: drain())
    monkeypatch.setattr("competition.client.competition_files._POLL_SECONDS", 0)
    contest = create(HEAD + 'data = "wages.csv"\n[simulation]\nmodel = "linear"\ntarget = "wage"')
    one, other = (
        cast.teacher.get(f"{c.path}/true-model").json() for c in (contest, copy_of(podium, contest))
    )
    assert (one["formula"], one["seed"]) == (other["formula"], other["seed"])


def test_a_simulation_with_another_seed_goes_as_drawn(podium, create):
    contest = create(HEAD + '[simulation]\ngenerator = "curve"')
    contest.change(seed=5)
    assert "Truth" in copy_of(podium, contest).solution
    assert "without the formula" in podium("export", contest.slug, "--to", "out")


@pytest.mark.parametrize("change", ["solution", "positive", "metric"])
def test_the_version_in_force_is_exported(podium, cast, binary_contest, change):
    contest, flipped = binary_contest, binary_contest.solution.copy()
    flipped.loc[:9, "claim"] = 1 - flipped.claim[:10]
    value = {"solution": as_file(flipped), "positive": "0", "metric": "brier"}[change]
    before = essence(contest)
    assert cast.teacher.send(f"{contest.path}/corrections", switch=True, **{change: value}).status_code == 202
    assert essence(copy_of(podium, contest)) != before


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PLAIN + "dayly_limit = 3", "dayly_limit: There is no such key. Did you mean “daily_limit”?"),
        (PLAIN + "[teams]\ndaily_limit = 3", "Move it above the first [table]"),
        (PLAIN + 'team_mode = "solo"', "It belongs under [teams]"),
        (PLAIN.replace("wages.csv", "gone.csv"), "data: There is no file gone.csv"),
        (PLAIN + 'rules_file = "config/tokens.json"', "must be a Markdown file"),
        (PLAIN + 'rules = "a"\nrules_file = "description.md"', "not both"),
        (PLAIN + "opens_at = 2099-03-01", "opens_at: Write a time in full"),
        (PLAIN + 'opens_at = "2099-03-01T00:00:00Z"', "without quotes"),
        (PLAIN + "opens_at = 2098-10-26T02:30:00", "comes twice or not at all"),
        (PLAIN + "opens_at = 0001-01-01T00:00:00", "between the years"),
        (PLAIN + "late_penalty = nan", "late_penalty"),
        (PLAIN + "rules = oops", "line 6"),
        (PLAIN + 'course = "statistics"', "You teach no course “statistics”"),
        (PLAIN + 'drop = ["\\u0000"]', "Null characters"),
        (PLAIN + "[baselines.oracle]", "There is no baseline"),
        (PLAIN + "[teams]\nmax_team_size = 1", "Largest team"),
        (PLAIN + '[[grading.parts]]\nkind = "report"\ntitle = "R"', "grading.parts.1.report.points"),
        (PLAIN + '[simulation]\ngenerator = "wages"', "The simulation decides this"),
        (HEAD + "[simulation]\nrows = 500", "either a “generator”"),
        (HEAD + 'metric = "mse"', "Name one table"),
        ("", "title: This key is needed"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_is_named_and_leaves_nothing(podium, text, said):
    Path("c.toml").write_text(text)
    assert said in podium("create", "c.toml", status=1)
    assert not Competition.objects.exists()


@pytest.mark.parametrize(("keys", "metric"), [("", "mse"), ("quantiles = [0.1, 0.9]", "pinball")])
def test_the_metric_may_be_left_to_podium(create, keys, metric):
    made = create(PLAIN.replace('metric = "mse"', keys))
    assert made.competition.scoring.metric.name == metric


def test_doubts_stop_publishing(podium, create, cast):
    Path("old.toml").write_text(PLAIN.replace("2099", "2020"))
    assert "deadline has passed" in podium("create", "old.toml", "--publish", status=1)
    Path("new.toml").write_text(PLAIN)
    assert "already has “Wages”" in podium("create", "new.toml", "--publish", status=1)
    assert [each.published_at for each in Competition.objects.all()] == [None, None]


def test_times_follow_the_chosen_course(podium, create, cast):
    other = create_course(cast.teacher.user, "Abroad", "America/New_York")
    summer = create(PLAIN + 'course = "econometrics"', "--course", other.slug, "--shift-days", "100")
    assert summer.competition.deadline == datetime(2099, 6, 20, 21, tzinfo=UTC)
    Path("c.toml").write_text(PLAIN)
    assert "abroad, econometrics" in podium("create", "c.toml", status=1)


def test_an_export_spares_edited_files(podium, contest):
    podium("export", contest.slug)
    edited = Path("wages/competition.toml")
    edited.write_text("mine")
    assert "--force" in podium("export", contest.slug, status=1)
    assert edited.read_text() == "mine"
    podium("export", contest.slug, "--force")
    assert tomllib.loads(edited.read_text())["title"] == "Wages"


def test_only_instructors_export_or_create_from_a_file(cast, contest):
    for person, status in ((cast.ann, 403), (cast.assistant, 403), (cast.colleague, 404)):
        assert person.get(f"{contest.path}/export").status_code == status
        file = as_file(CLAIMS.encode())
        assert (
            person.send("/competition-files", definition=file, course=cast.course.slug).status_code == status
        )
