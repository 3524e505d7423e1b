from competition.web.views import submitting
from tests.support.cast import drain


def test_a_score_that_lands_while_the_page_is_made_gets_its_verdict(cast, contest, monkeypatch):
    """That page stops polling, so it must not rest on the board from before the score."""
    contest.upload(cast.ann)
    cast.ann.web.get(f"{contest.page}/submissions")
    read = submitting.own_submissions
    monkeypatch.setattr(submitting, "own_submissions", lambda access: drain(jobs=False) or read(access))
    assert "Your first score" in cast.ann.web.get(f"{contest.page}/submissions").text
