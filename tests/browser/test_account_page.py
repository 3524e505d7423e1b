import pytest

from tests.support.browser import look, press, sign_in_by_link


@pytest.mark.thorough
def test_a_long_token_name_leaves_revoke_on_a_phone_s_screen(new_page, embedded_site):
    (ann,) = embedded_site.add_users("ann")
    page = sign_in_by_link(new_page(), ann)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{embedded_site.url}/account")
    page.get_by_label("What it is for").fill("W" * 100)
    press(page, "Make a token")
    page.goto(f"{embedded_site.url}/account")
    page.get_by_text("Revoke…").last.click()
    look(page, "tokens")
    box = page.get_by_role("button", name="Revoke", exact=True).bounding_box()
    assert box["x"] + box["width"] <= 360
