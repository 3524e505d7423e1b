"""No visitor can fill the server's memory through what is kept between requests."""

from competition.web import board_rows, filters


def test_rendered_texts_are_kept_up_to_a_total_length(monkeypatch):
    monkeypatch.setattr(filters, "as_html", lambda *arguments: "")
    for letter in "abcde":
        filters.markdown(letter * 1_500_000)
    assert [text[0] for text, _html in filters._with_html.cache.values()] == ["d", "e"]


def test_a_board_s_headings_are_kept_once_whatever_is_searched_for(cast, contest):
    contest.submit(cast.ann)
    cast.ann.patch(f"{contest.path}/team", name="Ants")
    board_rows._around_queries.cache_clear()
    for long in ("a" * 5000, "b" * 5000):
        page = cast.ann.web.get(f"{contest.page}/leaderboard", {"q": "An", "board": long}).text
        assert f'href="?board={long[:200]}&amp;q=An&amp;sort=team"' in page
    assert board_rows._around_queries.cache_info().currsize == 1
