"""An instructor hands out a side table, describes a column and shows a picture, and a student finds them."""

import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import choose_file, download, follow, look, press, sign_in_by_link, violations
from tests.support.handouts import picture


@pytest.mark.thorough
def test_what_students_are_given(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    (student,) = embedded_site.add_users("student")
    address = f"{embedded_site.url}/c/{embedded_site.open_contest(teacher, [student]).rpartition('/')[2]}"
    page = sign_in_by_link(new_page(), teacher)
    page.goto(f"{address}/data")
    solution = download(page, "solution.csv").read_bytes()
    follow(page, "Add a file")
    choose_file(page, "File", solution, "more.csv")
    press(page, "Add the file")
    expect(page.get_by_text("can't be handed out")).to_be_visible()
    choose_file(
        page, "File", data.to_csv(pd.DataFrame({"region": ["north", "south"], "rate": [4, 7]})), "regions.csv"
    )
    page.get_by_label("Description").fill("Unemployment by region")
    press(page, "Add the file")
    expect(page.get_by_text("Handed out", exact=True)).to_be_visible()
    look(page, "extra-files")

    follow(page, "Dictionary")
    page.get_by_label("Description: wage").fill("Usual weekly earnings, before tax")
    page.get_by_label("Unit: wage").fill("euros")
    press(page, "Save")
    choose_file(page, "Dictionary", b"column,description,unit\neducation,Schooling,years\n")
    press(page, "Upload")
    expect(page.get_by_label("Unit: education")).to_have_value("years")
    look(page, "dictionary")

    follow(page, "Pictures")
    choose_file(page, "Picture", picture((900, 300)), "map.png")
    page.get_by_label("What it shows").fill("The three regions")
    page.get_by_label("Put it at the end of the description").check()
    press(page, "Add the picture")
    expect(page.get_by_text("Shown in a text")).to_be_visible()
    look(page, "pictures")

    page = sign_in_by_link(new_page(), student)
    page.goto(f"{address}/")
    expect(page.get_by_alt_text("The three regions")).to_have_js_property("naturalWidth", 900)
    look(page, "overview-with-picture")
    follow(page, "Data")
    expect(page.get_by_text("Usual weekly earnings")).to_be_visible()
    assert violations(page) == []
    look(page, "data-with-extras")
    with zipfile.ZipFile(download(page, "All of them, as one zip")) as archive:
        assert archive.namelist()[3:] == ["regions.csv", "dictionary.csv"]
