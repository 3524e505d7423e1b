"""A rush of uploads against a live site, with a fault in the middle, and what must hold afterwards.

PODIUM_RUSH sets the number of uploads: 60 by default, and 1,000 under `make faults`.
"""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests
from sklearn.metrics import mean_squared_error

from tests.support import data
from tests.support.cast import in_days
from tests.support.services import wait_for

UPLOADS = int(os.environ.get("PODIUM_RUSH", 60))
IS_FULL_SIZE = UPLOADS >= 1000
STUDENTS = 20
SENDERS = 8


class Rush:
    def __init__(self, site, uploads=UPLOADS):
        self.site, self.uploads = site, uploads
        (self.teacher,) = site.add_users("teacher", instructor=True)
        self.students = site.add_users(*(f"student{number}" for number in range(STUDENTS)))
        # No slack: a retry that spent quota twice would get a later upload refused.
        limit = -(-uploads // STUDENTS)
        self.path = site.open_contest(
            self.teacher, self.students, data.wages(2000), total_limit=limit, daily_limit=limit
        )
        self.solution = self.teacher.table(f"{self.path}/files/solution.csv")
        self.acknowledged, self.answers = {}, Counter()
        self.allowed = threading.Semaphore(0)

    def file(self, number):
        return data.noisy(self.solution, 10 + number % 97, seed=number)

    def send(self, number):
        """As a student would: the same file again, until it is acknowledged."""
        self.allowed.acquire()
        student, content = self.students[number % STUDENTS], data.to_csv(self.file(number))

        def attempt():
            try:
                response = student.upload(self.path, content, headers={"Idempotency-Key": str(number)})
            except requests.RequestException:
                self.answers["no reply"] += 1
                return time.sleep(0.2)
            self.answers[response.status_code] += 1
            assert response.status_code in (202, 503), response.text
            return response.json()["id"] if response.ok else time.sleep(0.2)

        self.acknowledged[number] = wait_for(attempt, f"upload {number} to be taken", seconds=180)

    def run(self, faults):
        """Each fault is a function that breaks something and mends it, while uploads are in flight.

        Returns the seconds from the end of the last one until the whole rush was sent and scored.
        """
        share = self.uploads // len(faults)
        with ThreadPoolExecutor(SENDERS) as pool:
            sent = [pool.submit(self.send, number) for number in range(self.uploads)]
            try:
                for index, fault in enumerate(faults):
                    self.allowed.release(share)
                    wait_for(
                        lambda before=index * share: len(self.acknowledged) >= before + share // 4, "the rush"
                    )
                    fault(self)
                    recovered_at = time.monotonic()
            finally:
                self.allowed.release(self.uploads)
            for future in sent:
                future.result()
        wait_for(
            lambda: all(item["status"] != "pending" for item in self.submissions()),
            "every score",
            seconds=180,
            ignoring=OSError,
        )
        return time.monotonic() - recovered_at

    def submissions(self):
        items = []
        while page := self.teacher.get(f"{self.path}/all-submissions", offset=len(items))["items"]:
            items += page
        return [item for item in items if item["purpose"] == "entry"]

    def verify(self, label, seconds):
        """Exactly one submission for each upload, with scikit-learn's scores, and the right final board."""
        found = {item["id"]: item for item in self.submissions()}
        assert sorted(found) == sorted(self.acknowledged.values())
        assert len(found) == self.uploads
        for number, submission_id in self.acknowledged.items():
            file, item = self.file(number), found[submission_id]
            public, private = (
                data.oracle(mean_squared_error, self.solution, file, usage) for usage in ("Public", "Private")
            )
            assert (item["status"], item["public_score"]) == ("scored", float(f"{public:.5g}"))
            assert abs(item["private_score"] - private) < 1e-9 * private
        self.teacher.call("PATCH", self.path, 200, json={"deadline": in_days(-1)})
        self.teacher.call("POST", f"{self.path}/reveal", 200)
        rows = self.students[0].get(f"{self.path}/leaderboard", board="private")["rows"]
        assert sum(row["entries"] for row in rows if not row["baseline"]) == self.uploads
        if IS_FULL_SIZE:
            print(f"\nRESULT {label}: {dict(self.answers)}; all scored {seconds:.1f} s after the fault")
