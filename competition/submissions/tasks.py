from competition.core.lanes import add_lane
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission

add_lane("scoring", Submission, judge_claimed)
