import io

import pytest
from PIL import Image

from tests.support.cast import as_file, body_of
from tests.support.handouts import picture

SCRIPT = b"<script>alert(1)</script>"


def upload(contest, content, name="map.png", alt="A map"):
    return contest.cast.teacher.send(f"{contest.path}/pictures", file=as_file(content, name), alt=alt)


def test_students_see_a_picture_only_while_a_text_shows_it(cast, contest):
    line = upload(contest, picture(), "Côte d'Or.png", 'A "map" [1]').json()["markdown"]
    address = f"{contest.page}/pictures/C%C3%B4te_d_Or.png"
    cast.ann.post(f"{contest.path}/questions", title="Mine", text=line)
    assert cast.ann.web.get(address).status_code == 404
    posted = cast.teacher.post(f"{contest.path}/announcements", title="Look", text=line).json()
    shown = f'<img src="{address}" alt="A &quot;map&quot; [1]" width="40" height="30">'
    assert shown in cast.ann.web.get(f"{contest.page}/discussion").text
    assert cast.ann.web.get(address)["Content-Type"] == "image/png"
    cast.teacher.delete(f"{contest.path}/announcements/{posted['id']}")
    assert cast.ann.web.get(address).status_code == 404


@pytest.mark.parametrize("kind", ["JPEG", "GIF"])
def test_only_the_pixels_are_kept(cast, contest, kind):
    name = upload(contest, picture(kind=kind, comment=SCRIPT) + SCRIPT, "page.html").json()["name"]
    response = cast.teacher.web.get(f"{contest.page}/pictures/{name}")
    assert SCRIPT not in body_of(response)
    assert not name.endswith(".html")
    assert response["Content-Disposition"].startswith("attachment")


def test_what_is_no_picture_or_too_large_is_refused(contest):
    Image.new("1", (6000, 5000)).save(bomb := io.BytesIO(), "PNG")
    assert upload(contest, bomb.getvalue()).status_code == 413
    for content in (b'<svg xmlns="http://www.w3.org/2000/svg">' + SCRIPT + b"</svg>", picture()[:60], b""):
        assert upload(contest, content).status_code == 422
    assert upload(contest, picture(), alt=" ").status_code == 422
