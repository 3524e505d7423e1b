import pytest
from django.utils import timezone

from competition.core.refusals import Invalid
from competition.core.uploads import Upload
from competition.courses.access import course_access
from competition.hosting.plan import Plan, store_sources
from competition.simulations.actions import create_simulated, redraw_for
from competition.simulations.origins import GeneratorOrigin, RedrawOrigin
from competition.simulations.queries import is_simulated
from tests.support import data
from tests.support.cast import Contest, drain


def redrawn_wages():
    source = store_sources({"data": Upload("wages.csv", data.to_csv(data.wages()), timezone.now())})["data"]
    return RedrawOrigin(source, "wage", "linear", drop=("region",))


@pytest.mark.parametrize("origin", [lambda: GeneratorOrigin("wages", 400, 2), redrawn_wages])
def test_a_clone_has_new_outcomes_and_the_same_plan(cast, origin):
    course = course_access(cast.teacher.user, cast.course.slug)
    chosen = {"title": "Wages", "deadline": timezone.now()}
    first = Contest(
        cast,
        create_simulated(course, origin(), Plan().choosing(seed=7, metric="mae"), **chosen).competition.slug,
    )
    drain()
    second = Contest(cast, redraw_for(first.access(cast.teacher), course, **chosen).competition.slug)
    drain()
    old, new = first.file("train.csv"), second.file("train.csv")
    assert list(old.columns) == list(new.columns)
    assert len(old) == len(new)
    assert len(set(old.iloc[:, -1]) & set(new.iloc[:, -1])) < 0.1 * len(old)
    assert second.competition.scoring.metric_name == "mae"
    assert is_simulated(second.competition)
    assert cast.teacher.post(f"{second.path}/publish").status_code == 200


def test_uploaded_data_cannot_be_drawn_again(cast, contest):
    access = contest.access(cast.teacher)
    assert not is_simulated(contest.competition)
    with pytest.raises(Invalid):
        redraw_for(access, access, title="Again", deadline=timezone.now())
