import threading

from competition.core.celery import app
from competition.core.leases import work_off
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission

# One at a time in each process: a file that kills its worker then uses up no other submission's tries.
_judging = threading.Lock()


@app.task(name=Submission.task_name)
def judge_pending() -> None:
    with _judging:
        work_off(Submission, judge_claimed)
