from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.notices.models import Post
from tests.support.cast import error_codes

HOSTILE = "<script>alert(1)</script> [x](javascript:alert(1)) <img src=x onerror=alert(1)> **bold**"


def ask(contest, person, title="Which id?", text="The first column?"):
    return person.post(f"{contest.path}/questions", title=title, text=text)


def reply(contest, person, question, text="Yes."):
    return person.post(f"{contest.path}/questions/{question}/replies", text=text)


def listed(contest, person):
    return person.get(f"{contest.path}/questions").json()["items"]


def test_classmates_see_a_team_or_a_number_and_staff_the_person(cast, contest):
    contest.submit(cast.ann)
    question = ask(contest, cast.ann).json()["id"]
    reply(contest, cast.bob, question)
    reply(contest, cast.assistant, question)
    team = contest.rows()[0]["team"]

    def seen(person):
        thread = person.get(f"{contest.path}/questions/{question}").json()
        return [(post["author"], post["real_name"]) for post in (thread["question"], *thread["replies"])]

    assert seen(cast.cy) == [(team, None), ("Student 2", None), ("Assistant", None)]
    assert seen(cast.teacher) == [(team, "Ann"), ("Student 2", "Bob"), ("Assistant", None)]
    page = f"{contest.page}/discussion/{question}"
    assert "(Bob)" in cast.teacher.web.get(page).text
    for text in (cast.cy.web.get(page).text, cast.teacher.web.get(f"{page}?preview").text):
        assert "Bob" not in text
    assert [(each["reply_count"], each["answered"]) for each in listed(contest, cast.cy)] == [(2, True)]


def test_markdown_is_rendered_and_markup_stays_text(cast, contest):
    page = cast.ann.web.post(f"{contest.page}/discussion", {"title": HOSTILE, "text": HOSTILE}).url
    cast.teacher.web.post(f"{contest.page}/discussion/announce", {"title": HOSTILE, "text": HOSTILE})
    for path in (page, f"{contest.page}/discussion", f"{contest.page}/"):
        text = cast.bob.web.get(path).text
        assert "<strong>bold</strong>" in text
        assert not any(bad in text for bad in ("<script>alert", 'href="javascript', "<img src=x"))


def test_hiding_and_closing(cast, contest):
    question = ask(contest, cast.ann).json()["id"]
    answer = reply(contest, cast.bob, question, "My secret code").json()["id"]
    post = f"{contest.path}/posts"
    assert cast.cy.patch(f"{post}/{answer}", hidden=True).status_code == 403
    assert cast.bob.patch(f"{post}/{answer}", hidden=True).json()["hidden"]
    assert cast.bob.patch(f"{post}/{answer}", hidden=False).status_code == 403
    assert cast.ann.get(f"{contest.path}/questions/{question}").json()["replies"] == []
    assert listed(contest, cast.ann)[0]["reply_count"] == 0
    assert "Which id?" not in cast.cy.web.get(f"{contest.page}/discussion?q=secret").text
    assert "Which id?" in cast.teacher.web.get(f"{contest.page}/discussion?q=secret").text

    assert cast.ann.patch(f"{post}/{question}", closed=True).status_code == 403
    cast.assistant.web.post(f"{contest.page}/discussion/{question}/close")
    assert error_codes(reply(contest, cast.cy, question)) == ["closed"]
    staff_reply = reply(contest, cast.teacher, question).json()["id"]

    cast.assistant.web.post(f"{contest.page}/discussion/{question}/hide")
    assert [len(listed(contest, person)) for person in (cast.ann, cast.cy, cast.teacher)] == [1, 0, 1]
    assert cast.cy.get(f"{contest.path}/questions/{question}").status_code == 404
    assert cast.cy.patch(f"{post}/{staff_reply}").status_code == 404
    assert contest.log()[:2] == [
        f"Hid post {question} in the discussion.",
        f"Closed question {question} in the discussion.",
    ]
    cast.teacher.patch(f"{post}/{question}", hidden=False, closed=False)
    assert reply(contest, cast.cy, question).status_code == 201


def test_questions_are_limited_in_length_and_rate(cast, contest):
    assert ask(contest, cast.bob).json()["id"] == ask(contest, cast.bob).json()["id"]
    for title, text in ((" ", "x"), ("x", " \n"), ("x" * 151, "x"), ("x", "x" * 5001), ("x", "\0")):
        assert ask(contest, cast.ann, title, text).status_code == 422
    start = timezone.now()
    for burst in range(8):
        with time_machine.travel(start + timedelta(minutes=6 * burst)):
            statuses = [ask(contest, cast.ann, text=f"{burst} {n}").status_code for n in range(6)]
            assert statuses == [201] * 5 + [429]
    with time_machine.travel(start + timedelta(hours=5)):
        refused = cast.ann.web.post(
            f"{contest.page}/discussion", {"title": "Kept", "text": "My long question"}
        )
        assert (refused.status_code, "My long question" in refused.text) == (429, True)
    assert {ask(contest, cast.teacher, text=str(n)).status_code for n in range(6)} == {201}


def test_the_newest_announcement_is_on_the_overview(cast, contest):
    path = f"{contest.path}/announcements"
    first = cast.assistant.post(path, title="Welcome", text="Good luck").json()["id"]
    second = cast.teacher.post(path, title="A hint", text="Try logs").json()["id"]
    assert cast.teacher.post(path, title="A hint", text="Try logs").json()["id"] == second
    overview = cast.ann.web.get(f"{contest.page}/").text
    assert ("Try logs" in overview, "Good luck" in overview) == (True, False)
    assert cast.teacher.put(f"{path}/{first}", title="Welcome", text="Have fun").json()["edited_at"]
    assert cast.teacher.delete(f"{path}/{second}").status_code == 204
    assert "Have fun" in cast.ann.web.get(f"{contest.page}/").text
    assert contest.log()[0] == "Deleted the announcement “A hint”."
    assert error_codes(cast.teacher.post(path, title="x", text="y", mail=True)) == ["mail"]


@pytest.mark.parametrize(
    ("who", "read", "announce"), [("ann", 200, 403), ("outsider", 404, 404), ("colleague", 404, 404)]
)
def test_who_may_do_what(cast, contest, who, read, announce):
    person, path = getattr(cast, who), f"{contest.path}/announcements"
    pk = cast.teacher.post(path, title="Welcome", text="Hello").json()["id"]
    reads = [
        person.get(path),
        person.get(f"{contest.path}/questions"),
        person.web.get(f"{contest.page}/discussion"),
    ]
    writes = [
        person.post(path, title="x", text="y"),
        person.put(f"{path}/{pk}", title="x", text="y"),
        person.delete(f"{path}/{pk}"),
        person.web.get(f"{contest.page}/discussion/announce"),
        person.web.post(f"{contest.page}/discussion/announcements/{pk}/delete"),
    ]
    assert [{answer.status_code for answer in answers} for answers in (reads, writes)] == [{read}, {announce}]


def test_ids_from_elsewhere_are_not_found(cast, contest):
    elsewhere = ask(cast.contest(title="Other"), cast.ann).json()["id"]
    answer = reply(contest, cast.ann, ask(contest, cast.ann).json()["id"]).json()["id"]
    for pk in (elsewhere, answer, 10**30):
        assert reply(contest, cast.ann, pk).status_code == 404
        assert cast.teacher.web.post(f"{contest.page}/discussion/{pk}/close").status_code == 404


def test_queries_do_not_grow_with_the_discussion(cast, contest):
    def count(people):
        for number in people:
            person = cast.student(f"s{number}")
            reply(contest, person, question)
            ask(contest, person)
        with CaptureQueriesContext(connection) as queries:
            for page in ("", f"/{question}"):
                assert browser.get(f"{contest.page}/discussion{page}").status_code == 200
        return len(queries)

    question, browser = ask(contest, cast.ann).json()["id"], cast.teacher.web
    assert count(range(1)) == count(range(1, 12))


def test_a_long_thread_is_paged_and_a_reply_leads_to_its_own_page(cast, contest):
    question = ask(contest, cast.ann).json()["id"]
    thread = {"competition": contest.competition, "question_id": question, "author": cast.cy.user}
    Post.objects.bulk_create(Post(text=f"Reply {n}", hidden=n == 0, **thread) for n in range(100))
    page = f"{contest.page}/discussion/{question}"
    for person, query, articles in [
        (cast.bob, "", 101),
        (cast.ann, "?page=2", 2),
        (cast.teacher, "?page=2", 4),
    ]:
        address, _mark, anchor = person.web.post(page, {"text": "Mine"}).url.partition("#")
        shown = person.web.get(address).text
        assert (address, shown.count("<article")) == (page + query, articles)
        assert f'id="{anchor}"' in shown
        assert "The first column?" in shown
    assert 'href="?page=2"' in cast.bob.web.get(page).text


def test_taking_back_a_question_hides_only_its_author_s_words(cast, contest):
    question = ask(contest, cast.ann, "Silly title", "Silly text").json()["id"]
    thread, page = f"{contest.path}/questions/{question}", f"{contest.page}/discussion"
    reply(contest, cast.teacher, question, "Use the id column.")
    reply(contest, cast.bob, question, "That helped me.")
    cast.ann.web.post(f"{page}/{question}/hide")
    for person in (cast.bob, cast.cy):
        seen = person.get(thread).json()
        assert [each["text"] for each in seen["replies"]] == ["Use the id column.", "That helped me."]
        assert (seen["question"]["taken_back"], seen["question"]["author"]) == (True, "")
        answers = [person.web.get(page), person.web.get(f"{page}/{question}"), person.get(thread)]
        assert all("taken back" in answer.text and "Silly" not in answer.text for answer in answers)
        assert "taken back" not in person.web.get(f"{page}?q=Silly").text
        assert "taken back" in person.web.get(f"{page}?q=helped").text
    assert all("Silly text" in person.get(thread).text for person in (cast.ann, cast.assistant))

    cast.assistant.web.post(f"{page}/{question}/hide")
    cast.ann.web.post(f"{page}/{question}/hide")  # which must not undo what staff did
    assert cast.cy.get(thread).status_code == 404


def test_a_question_taken_back_before_any_reply_is_gone(cast, contest):
    question = ask(contest, cast.ann).json()["id"]
    cast.ann.patch(f"{contest.path}/posts/{question}", hidden=True)
    assert listed(contest, cast.cy) == []
    cast.teacher.patch(f"{contest.path}/posts/{question}", hidden=False)
    assert [(each["title"], each["taken_back"]) for each in listed(contest, cast.cy)] == [
        ("Which id?", False)
    ]


def test_posts_and_announcements_keep_their_line_breaks(cast, contest):
    code = "x <- 1\r\n# then\r\ny <- x*2*3"
    question = ask(contest, cast.ann, text=code).json()["id"]
    cast.teacher.post(f"{contest.path}/announcements", title="Hint", text=code)
    for page in ("discussion", f"discussion/{question}"):
        assert "<code>x &lt;- 1\n# then\ny &lt;- x*2*3" in cast.bob.web.get(f"{contest.page}/{page}").text
