import pandas as pd
import psutil
import pytest
import requests

from tests.support import data
from tests.support.cast import in_days
from tests.support.pages import form_values
from tests.support.services import wait_for


@pytest.mark.thorough
def test_a_mail_a_debrief_and_a_draft_pass_a_baseline_that_is_stuck(ready_site, inbox):
    site = ready_site(**inbox.environment).serve()
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann])
    ann.judged(ann.upload(path, data.noisy(teacher.table(f"{path}/files/solution.csv"), 1)).json()["id"])
    teacher.call("POST", f"{path}/baselines", 202, json={"names": ["forest"]})

    def job_process():
        children = psutil.Process(site.server.pid).children(recursive=True)
        return next((child for child in children if "competition.core.job_process" in child.cmdline()), None)

    stuck = wait_for(job_process, "the baseline's process")
    stuck.suspend()
    try:
        form = requests.get(forgot := f"{site.url}/password/forgot", timeout=30)
        requests.post(forgot, form_values(form) | {"email": ann.email}, cookies=form.cookies, timeout=30)
        # With over 100 columns it is prepared by a job.
        wide = data.wages(100).join(pd.DataFrame({f"x{n}": range(100) for n in range(100)}))
        fields = {
            "course": "econometrics",
            "title": "Wide",
            "target": "wage",
            "metric": "mse",
            "deadline": in_days(7),
        }
        files = {"data": ("wide.csv", data.to_csv(wide))}
        draft = teacher.call("POST", "/competitions", 201, data=fields, files=files).json()
        assert draft["preparation"]["status"] == "pending"
        teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
        teacher.call("POST", f"{path}/reveal", 200)

        wait_for(lambda: inbox.messages, "the mail")
        wait_for(lambda: teacher.call("GET", "/competitions/wide/files/test.csv").ok, "the draft")
        wait_for(lambda: teacher.call("GET", f"{path}/debrief").ok, "the debrief")
        assert stuck.status() == psutil.STATUS_STOPPED
    finally:
        stuck.kill()
