"""Reading a page's form as a browser would."""

from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.open_name = {}, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "input" and name and given.get("type") != "file":
            is_box = given.get("type") in ("checkbox", "radio")
            if not is_box or "checked" in given:
                self.values[name] = given.get("value", "on" if is_box else "")
        elif tag in ("textarea", "select"):
            self.open_name = name
        elif tag == "option" and ("selected" in given or self.open_name not in self.values):
            self.values[self.open_name] = given["value"]

    def handle_data(self, text):
        if self.lasttag == "textarea" and self.open_name:
            self.values[self.open_name] = text.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self.open_name = None


def form_values(response):
    """What the page's controls would send if nobody touched them."""
    controls = _Controls()
    controls.feed(response.text)
    return controls.values
