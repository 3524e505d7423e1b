import re

from sklearn.neighbors import KNeighborsRegressor

from tests.handins.desk import Desk
from tests.integrity.test_checks import authors, check, own_work, page
from tests.support.cast import body_of, drain
from tests.support.leagues import ok


def test_shared_lines_are_marked_but_not_the_starters_and_stay_text(cast, contest):
    desk = Desk(contest, "Code", for_picks=True)
    starter = body_of(cast.ann.web.get(f"{contest.page}/data/starters/starter.R")).decode()
    sent = []
    for person, code in (
        (cast.bob, "x <- '<script>'\nbobs_own <- 1"),
        (cast.ann, 'x<-"<script>"\nanns <- 22222'),
    ):
        sent.append(contest.submit(person, own_work(contest, 1))["id"])
        drain()
        ok(desk.send(person, f"{starter}\nlibrary(ranger)\n{code}".encode(), "model.R", submission=sent[-1]))
    (finding,) = check(contest)["findings"]
    assert [file["same_bytes_as"] for file in finding["files"]] == [None, sent[0]]
    address = f"{contest.page}/manage/integrity/code/{sent[0]}?beside={sent[1]}"
    assert address in page(contest)
    text = cast.assistant.web.get(address).text
    assert re.findall("<mark>(.*?)</mark>", text) == [
        "x &lt;- &#x27;&lt;script&gt;&#x27;",
        "x&lt;-&quot;&lt;script&gt;&quot;",
    ]
    assert cast.ann.web.get(address).status_code == 403
    assert cast.teacher.web.get(f"{address}99").status_code == 404


def test_two_teams_with_a_standard_model_are_listed_and_not_flagged(cast, contest):
    train, test = contest.file("train.csv"), contest.file("test.csv")
    numbers = test.select_dtypes("number").columns.drop("id")
    model = KNeighborsRegressor(50).fit(train[numbers], train.wage)
    sent = [
        contest.submit(one, test[["id"]].assign(wage=model.predict(test[numbers])))
        for one in (cast.ann, cast.bob)
    ]
    found = check(contest)
    assert (found["findings"], [authors(group) for group in found["groups"]]) == ([], [["Ann", "Bob"]])
    address = f"{contest.page}/manage/integrity/code/{sent[0]['id']}?beside={sent[1]['id']}"
    assert address in page(contest)
    assert cast.teacher.web.get(address).text.count("Nothing has been handed in") == 2
