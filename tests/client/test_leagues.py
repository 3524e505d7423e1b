"""`podium league`."""

from pathlib import Path

from competition.accounts.actions import issue_token
from competition.client import credentials
from competition.client.command import main
from competition.hosting.models import Competition
from tests.grading import schemes
from tests.support import data
from tests.support.cast import Contest, in_days
from tests.support.leagues import Season, ok


def test_a_league_is_shown_continued_exported_and_made_again(relay, cast, capsys):
    def podium(*words):
        status = relay.run(main, ["league", *words])
        return status, "".join(capsys.readouterr())

    season = Season(cast, 2, rank_by="rank", drop_worst=1)
    schemes.save(season, schemes.line("Constant"), schemes.taking_part((in_days(3), 1)))
    season.play(1, ann=1)
    assert "you" in podium("standing", f"{relay.url}{season.page}/")[1]
    assert season.rounds[1].slug in podium("list")[1]

    relay.run(credentials.log_in, relay.url, issue_token(cast.teacher.user, "client"))
    data.panel(firms=12, years=11).to_csv("newer.csv", index=False)
    assert "round 3" in podium("next", "sales", "--data", "newer.csv")[1]
    assert podium("export", "sales")[0] == 0
    assert podium("create", "sales", "--shift-days", "364")[0] == 0

    made = ok(cast.teacher.get("/leagues/sales-2"))
    assert (made["rank_by"], made["drop_worst"], len(made["rounds"])) == ("rank", 1, 3)
    assert Contest(cast, made["rounds"][1]["slug"]).solution.equals(season.rounds[1].solution)
    [_line, dates] = ok(cast.teacher.get("/leagues/sales-2/grades/scheme"))["parts"]
    assert dates["dates"][0]["by"] > in_days(360)

    file = Path("sales/league.toml")
    file.write_text(file.read_text().replace("drop_worst", "drop_wurst"))
    status, said = podium("create", "sales", "--shift-days", "364")
    assert (status, "drop_worst" in said, Competition.objects.count()) == (1, True, 6)
