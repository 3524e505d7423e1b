"""A hand-in, driven through the API."""

from tests.support.cast import as_file, body_of, in_days
from tests.support.leagues import ok


class Desk:
    def __init__(self, subject, title="Proposal", days=1, **settings):
        self.subject, self.cast = subject, subject.cast
        deadline = days and in_days(days)
        self.id = ok(
            self.cast.teacher.post(f"{subject.path}/hand-ins", title=title, deadline=deadline, **settings)
        )["id"]
        self.path, self.page = (f"{start}/hand-ins/{self.id}" for start in (subject.path, subject.page))

    def send(self, person, content=b"work", name="work.pdf", key="", **fields):
        return person.send(
            f"{self.path}/file", {"Idempotency-Key": key}, file=as_file(content, name), **fields
        )

    def counted(self, person, **query):
        response = person.get(f"{self.path}/file", **query)
        return None if response.status_code == 404 else body_of(response)

    def own(self, person):
        return ok(person.get(self.path))["own"]

    def extend(self, person, days):
        path = f"{self.path}/students/{person.user.pk}/extension"
        return self.cast.assistant.put(path, extension=days and in_days(days))
