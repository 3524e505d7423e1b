"""An instructor marks a notebook, an R Markdown file and a zip by keyboard, and then with no JavaScript."""

import base64

import pytest
from playwright.sync_api import expect

from tests.marking.test_viewer import ACTIVE, code, notebook, zipped
from tests.support import data
from tests.support.browser import choose_file, download, follow, look, press, sign_in_by_link, violations
from tests.support.handouts import picture


def files():
    plot = {"data": {"image/png": base64.b64encode(picture((480, 200))).decode()}}
    text = "# Wages\n\nWe fit $\\log w = x'\\beta + u$. ![](http://127.0.0.1:1/x.png)"
    outputs = {"text": "R-squared: 0.31"}, plot, {"data": {"text/html": ACTIVE}}
    return {
        "wages.ipynb": notebook(
            {"cell_type": "markdown", "source": text}, code("fit = ols(f).fit()", *outputs)
        ),
        "wages.Rmd": f"---\ntitle: Wages\n---\n{text}\n\n```{{r}}\nlm(wage ~ .)\n```\n{ACTIVE}".encode(),
        "wages.zip": zipped({"fit.do": "regress wage education", "wages.dta": ""}),
    }


@pytest.mark.thorough
def test_marking_by_keyboard(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    students = embedded_site.add_users("ann", "bob", "cy")
    path = embedded_site.open_contest(teacher, students)
    wanted = {"title": "Report", "by_person": True, "rubric": "Method: 6\nWriting: 4"}
    report, picks = (
        teacher.call("POST", f"{path}/hand-ins", 201, json=one).json()["id"]
        for one in (wanted, {"title": "Code", "for_picks": True})
    )
    predictions = data.to_csv(data.noisy(teacher.table(f"{path}/files/solution.csv"), 1))
    sent = students[0].call("POST", f"{path}/submissions", 202, files={"file": ("p.csv", predictions)})
    students[0].judged(sent.json()["id"])
    students[0].call("POST", f"{path}/hand-ins/{picks}/file", 201, files={"file": ("fit.R", b"glm(y ~ x)")})
    for student, file in zip(students, files().items(), strict=True):
        student.call("POST", f"{path}/hand-ins/{report}/file", 201, files={"file": file})

    page = sign_in_by_link(new_page(), teacher)
    page.goto(f"{embedded_site.url}/c/{path.rpartition('/')[2]}/manage/hand-ins/{report}")
    follow(page, "Mark", "Start marking")
    assert (
        page.locator(".viewer img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 480
    )
    page.get_by_text("Code, final pick 1").click()
    expect(page.get_by_text("glm(y ~ x)")).to_be_visible()
    page.keyboard.type("m5")
    page.get_by_label("Writing").fill("3.5")
    page.get_by_label("Comment").press_sequentially("neat plot")
    look(page, "marking-notebook")
    assert not violations(page)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("lm(wage ~ .)")).to_be_visible()
    page.get_by_label("Method").fill("2")
    page.get_by_label("Writing").fill("2")
    look(page, "marking-rmd")
    page.wait_for_load_state()
    page.keyboard.press("p")
    expect(page.get_by_label("Comment")).to_have_value("neat plot")

    plain = new_page(java_script_enabled=False)
    plain.context.add_cookies(page.context.cookies())
    plain.goto(page.url)
    for _ in range(2):
        press(plain, "Next")
    expect(plain.get_by_text("regress wage education")).to_be_visible()
    plain.get_by_label("Method").fill("6")
    plain.get_by_label("Writing").fill("4")
    press(plain, "Finish")
    expect(plain.locator("td.number")).to_have_text(["85%", "40%", "100%"])
    look(plain, "marking-list")

    press(page, "Back to the list")
    follow(page, "Marks from a spreadsheet")
    sheet = download(page, "Download the sheet").read_bytes()
    choose_file(page, "The filled-in sheet", sheet.replace(b",2,2,", b",3,2,Better"))
    press(page, "Preview")
    expect(page.get_by_text("Marks to save: 1")).to_be_visible()
    look(page, "marking-preview")
    assert not violations(page)
    press(page, "Save these marks")
    expect(page.locator("td.number")).to_have_text(["85%", "50%", "100%"])
