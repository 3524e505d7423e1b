"""A metric's parameters, which every interface derives from their declarations."""

import tomllib

import pytest
from sklearn.metrics import mean_pinball_loss

from competition.api.competition_schemas import CompetitionOut, NewCompetition
from competition.api.corrections import NewCorrection
from competition.web.forms.corrections import CorrectionForm
from competition.web.forms.plan import PlanForm
from scoring.metrics import all_parameters
from tests.hosting.test_unused_settings import exported
from tests.support import data
from tests.support.cast import drain
from tests.support.pages import form_values

BESIDE = {"metric": "mse", "side_metrics": ["pinball"], "quantile": 0.9}


@pytest.mark.parametrize("parameter", all_parameters(), ids=lambda parameter: parameter.name)
def test_a_parameter_reaches_every_interface_under_a_name_of_its_own(parameter):
    assert parameter.check(parameter.default) is None
    assert [each.name for each in all_parameters()].count(parameter.name) == 1
    for schema in (NewCompetition, NewCorrection, CompetitionOut):
        assert schema.model_fields[parameter.name].description == parameter.help
    for form in (PlanForm, CorrectionForm):
        assert form.base_fields[parameter.name].help_text == parameter.help


def test_a_side_metric_is_scored_with_a_parameter_that_only_it_takes(cast):
    contest = cast.contest(**BESIDE)
    file = data.noisy(contest.solution, 30)
    path = f"/submissions/{contest.submit(cast.ann, file)['id']}"
    contest.reveal()
    right = data.oracle(lambda y, p: mean_pinball_loss(y, p, alpha=0.9), contest.solution, file, "Private")
    assert cast.ann.get(path).json()["private_side"]["pinball"] == pytest.approx(right)
    cast.ann.get(f"{path}/report")
    drain()
    assert cast.ann.get(f"{path}/report").json()["private"]["figures"]["pinball"] == pytest.approx(right)
    assert "The quantile is 0.9." in cast.ann.web.get(f"{contest.page}/").text
    assert tomllib.loads(exported(contest))["quantile"] == 0.9
    clone = cast.teacher.send(f"{contest.path}/clone", days=7).json()["slug"]
    assert cast.teacher.get(f"/competitions/{clone}").json()["quantile"] == 0.9


def test_corrections_keep_change_and_drop_a_side_metrics_parameter(cast):
    contest = cast.contest(**BESIDE)
    assert contest.change(ladder=True)["quantile"] == 0.9
    assert contest.change(quantile=0.8)["quantile"] == 0.8
    assert (
        cast.ann.get(f"{contest.path}/corrections").json()["items"][0]["summary"]
        == "The quantile is now 0.8."
    )
    assert contest.change(side_metrics=["mae"])["quantile"] is None


def test_the_form_shows_changes_and_clears_a_parameter(cast):
    draft = cast.draft(metric="pinball", quantile=0.9)
    page = f"{draft.page}/manage/data"
    assert "0.9" in form_values(cast.teacher.web.get(page))["quantile"]
    for typed, stored in (("0.25", {"quantile": 0.25}), ("", {})):
        cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"quantile": typed})
        assert draft.competition.scoring.parameters == stored
