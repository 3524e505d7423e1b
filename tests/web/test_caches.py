"""No visitor can fill the server's memory through what is kept between requests."""

from competition.web import board_rows
from competition.web.memo import Memo


def test_a_memo_drops_its_oldest_texts_when_they_are_too_long_together():
    asked = []
    doubled = Memo(lambda text: asked.append(text) or text * 2, characters=12)
    texts = ["aa", "bb", "aa", "c", "bb", "aa", "large", "large"]
    assert [doubled(text) for text in texts] == [text * 2 for text in texts]
    assert asked == ["aa", "bb", "c", "aa", "large", "large"]


def test_a_board_s_headings_are_kept_once_whatever_is_searched_for(cast, contest):
    contest.submit(cast.ann)
    cast.ann.patch(f"{contest.path}/team", name="Ants")
    board_rows._around_queries.cache_clear()
    for long in ("a" * 5000, "b" * 5000):
        page = cast.ann.web.get(f"{contest.page}/leaderboard", {"q": "An", "board": long}).text
        assert f'href="?board={long[:200]}&amp;q=An&amp;sort=team"' in page
    assert board_rows._around_queries.cache_info().currsize == 1
