"""What the demo's people and its missing worker do with files."""

import io
from datetime import timedelta

import pandas as pd
from django.utils import timezone

from competition.core.leases import process_due
from competition.core.models import Job
from competition.core.tasks import run_handler
from competition.core.uploads import Upload
from competition.hosting.access import Access
from competition.hosting.queries import data_file
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission


def download(access: Access, name: str) -> pd.DataFrame:
    with data_file(access, name).file as file:
        return pd.read_csv(io.BytesIO(file.read()))


def as_upload(filename: str, table: pd.DataFrame, days_ago: float = 0) -> Upload:
    return Upload(filename, table.to_csv(index=False).encode(), timezone.now() - timedelta(days=days_ago))


def do_waiting_work() -> None:
    """No worker runs yet, and a reveal needs its scores."""
    process_due(Job, run_handler)
    process_due(Submission, judge_claimed)
