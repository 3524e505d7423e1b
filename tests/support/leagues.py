"""A league in this process, driven through the API."""

from competition.publishing.tasks import publish_due_rounds
from tests.support import data
from tests.support.cast import Contest, drain


def ok(response):
    assert response.status_code < 300, response.content
    return response.json() if response.status_code != 204 else None


class Season:
    """Rolling rounds of one year each, of which the first is open. Only the constant is fitted."""

    def __init__(self, cast, rounds=3, fields=None, **settings):
        self.cast = cast
        self.table = data.panel(firms=12, years=10)
        defaults = {"title": "Sales", "data": self.table, "target": "sales", "metric": "mae"}
        draft = cast.draft(**defaults | {"unit_column": "firm", "time_column": "year"} | (fields or {}))
        for row in cast.teacher.get(f"{draft.path}/baselines").json()["items"]:
            if row["name"] not in ("constant",):
                cast.teacher.delete(f"{draft.path}/baselines/{row['name']}")
        for name in ("naive", "seasonal_naive"):
            cast.teacher.delete(f"{draft.path}/baselines/{name}")
        made = ok(cast.teacher.post("/leagues", rounds=[draft.slug], rolling={"rounds": rounds}, **settings))
        self.slug = made["slug"]
        self.path, self.page = f"/leagues/{self.slug}", f"/l/{self.slug}"
        self.rounds = [Contest(cast, one["slug"]) for one in made["rounds"]]
        ok(cast.teacher.post(f"{self.rounds[0].path}/publish"))

    def play(self, number, **errors):
        """Each named student sends a file that is off by so much. Then the round is revealed."""
        contest = self.rounds[number - 1]
        for name, error in errors.items():
            contest.submit_off_by(getattr(self.cast, name), error, error)
        drain()
        contest.reveal()
        publish_due_rounds()

    def change(self, **settings):
        return ok(self.cast.teacher.patch(self.path, **settings))

    def rows(self, person=None):
        return ok((person or self.cast.teacher).get(f"{self.path}/standing"))["rows"]

    def by_member(self, key="total"):
        return {name: row[key] for row in self.rows() for name in row["members"]}

    def baseline(self, number):
        return next(row["score"] for row in self.rounds[number - 1].rows("private") if row["baseline"])
