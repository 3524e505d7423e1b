"""What must never be in a page, whatever users have typed."""

from html.parser import HTMLParser

NO_TOKEN = "<form> with no CSRF token"
_FETCHED = {"script": "src", "link": "href", "iframe": "src", "embed": "src", "object": "data"}


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.faults, self.wants_token = [], False

    def handle_starttag(self, tag, attributes):
        given = {name: (value or "").strip().lower() for name, value in attributes}
        self.faults += [f"<{tag} {name}>" for name in given if name == "style" or name.startswith("on")]
        if tag == "style" or (tag in _FETCHED and not given.get(_FETCHED[tag], "").startswith("/static/")):
            self.faults.append(f"<{tag}> that is not one of the site's files")
        for address in (given.get(name, "") for name in ("href", "src", "action")):
            if address.startswith(("javascript:", "vbscript:", "data:text")):
                self.faults.append(f"<{tag}> that leads to {address}")
        if tag == "form":
            self.wants_token = given.get("method") == "post"
        elif given.get("name") == "csrfmiddlewaretoken":
            self.wants_token = False

    def handle_endtag(self, tag):
        if tag == "form" and self.wants_token:
            self.faults.append(NO_TOKEN)


def faults_in(page):
    reader = _Reader()
    reader.feed(page)
    return reader.faults
