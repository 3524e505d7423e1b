from datetime import timedelta

from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from competition.core.status import beat
from tests.support.cast import Person


def figures(admin):
    families = text_string_to_metric_families(admin.api.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_page_and_prometheus_show_the_backlog_and_the_workers(cast, contest, time_machine):
    admin = Person("admin", is_admin=True)
    time_machine.move_to(timezone.now(), tick=False)
    beat()
    contest.upload(cast.ann)
    assert figures(admin)["podium_workers",] == 1
    time_machine.shift(timedelta(seconds=95))
    contest.upload(cast.bob)
    found = figures(admin)
    assert (
        found["podium_pending", "submissions"],
        found["podium_oldest_pending_seconds", "submissions"],
    ) == (2, 95)
    assert found["podium_workers",] == 0
    assert 0 < found["podium_disk_free_bytes",] <= found["podium_disk_total_bytes",]
    page = admin.web.get("/admin/status").text
    assert "95 s" in page
    assert "No worker is running" in page


def test_the_status_pages_are_for_administrators(cast):
    assert Client().get("/metrics").status_code == 401
    assert cast.teacher.api.get("/metrics").status_code == 403
    assert cast.teacher.web.get("/admin/status").status_code == 403
