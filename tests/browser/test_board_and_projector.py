"""The live leaderboard, the projector and the ceremony, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import follow, press, sign_in_by_link, violations

OVERFLOW = (
    "(root => [root.scrollWidth - innerWidth, root.scrollHeight - innerHeight])(document.documentElement)"
)
# A page asks at once when its tab is shown again, which spares the wait for a poll.
COME_BACK = "document.dispatchEvent(new Event('visibilitychange'))"


@pytest.mark.thorough
def test_from_the_live_board_to_the_podium(embedded_site, new_page):
    site = embedded_site
    (teacher,), students = (
        site.add_users("teacher", instructor=True),
        site.add_users("ann", "bob", "cy", "di"),
    )
    path = site.open_contest(teacher, students)
    solution, pages = teacher.table(f"{path}/files/solution.csv"), f"{site.url}/c/{path.rpartition('/')[2]}"

    def submit(student, public, private):
        student.judged(student.upload(path, data.off_by(solution, public, private)).json()["id"])

    for student, name, errors in zip(students, "ABCD", [(4, 1), (3, 2), (2, 2), (1, 3)], strict=True):
        submit(student, *errors)
        student.call("PATCH", f"{path}/team", 200, json={"name": f"Team {name}"})

    phone = sign_in_by_link(new_page(viewport={"width": 390, "height": 560}), students[0])
    phone.goto(f"{pages}/leaderboard")
    phone.locator("thead").evaluate("heading => heading.scrollIntoView({block: 'end'}) || scrollBy(0, 60)")
    expect(phone.locator("#mine")).to_be_in_viewport(ratio=0.9)
    phone.get_by_label("Find a team").fill("team")
    expect(phone.locator("#found")).to_have_text("4 matches for “team”.")
    heading = phone.get_by_role("link", name="Rank", exact=True)
    heading.press("Enter")
    expect(phone.locator(".team")).to_have_text(["Team A You", "Team B", "Team C", "Team D"])
    scrolled = phone.evaluate("scrollY")
    submit(students[1], 0.5, 9)
    phone.evaluate(COME_BACK)
    expect(phone.locator(".team")).to_have_text(["Team A You", "Team C", "Team D", "Team B"])
    expect(heading).to_be_focused()
    expect(phone.locator(".changed .team")).to_have_text("Team B")
    assert (phone.evaluate("scrollY"), phone.url) == (scrolled, f"{pages}/leaderboard?q=team&sort=-rank")

    projector = sign_in_by_link(
        new_page(viewport={"width": 1024, "height": 768}, reduced_motion="reduce"), teacher
    )
    projector.goto(f"{pages}/leaderboard")
    follow(projector, "Projector view")
    expect(projector.get_by_role("timer")).to_contain_text("6 days 23")
    teacher.call("PATCH", path, 200, json={"deadline": "2020-01-01T00:00:00Z"})
    follow(projector, "To the final results", "Begin the ceremony")
    said = projector.locator("#said")
    press(projector, "Next")
    expect(said).to_have_text("4th. Team D Down 2 from 2nd on the public board. MSE 9.0000")
    expect(projector.get_by_text("Team A").first).to_be_hidden()
    for key, words in [("Space", "Joint 2nd"), ("PageDown", "1st. Team A Up 3"), ("ArrowLeft", "Joint 2nd")]:
        projector.keyboard.press(key)
        expect(said).to_contain_text(words)
    projector.reload()
    expect(projector.locator(".current strong")).to_have_text(["Team B", "Team C"])
    assert (violations(projector), projector.evaluate(OVERFLOW)) == ([], [0, 0])
    press(projector, "Next")
    press(projector, "Next")
    assert students[0].call("GET", f"{path}/leaderboard?board=private").status_code == 403
    projector.get_by_text("Reveal to everyone…").click()
    press(projector, "Reveal")
    expect(projector.get_by_role("link", name="On to the debrief")).to_be_visible()
    expect(phone.locator(".score").first).to_have_text("9.0000000")
