"""Asking, replying and moderating."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from competition.core.refusals import Invalid, NotAllowed, QuotaUsed, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.notices.models import Post
from competition.notices.questions import post_in, question_in
from scoring.language import _

# For a student, in one competition. Hidden posts count.
LIMITS = ((5, timedelta(minutes=5), _("five minutes")), (40, timedelta(days=1), _("a day")))
_DOUBLE_CLICK = timedelta(minutes=1)


def ask(access: Access, title: str, text: str) -> Post:
    if not title.strip():
        raise Invalid(_("Give the question a title."), "title")
    with locked(access.competition):
        return _post(access, None, title, text)


def reply(access: Access, question_id: int, text: str) -> Post:
    with locked(access.competition):
        question = question_in(access, question_id)
        if (question.closed or question.hidden) and not access.is_staff:
            raise NotAllowed(_("This question is closed. Ask a new one."), "closed")
        return _post(access, question, "", text)


@transaction.atomic
def set_hidden(access: Access, post_id: int, hidden: bool) -> None:
    """Staff hide and show any post, a question with its replies. A student can take back their own words."""
    post = post_in(access, post_id)
    row = Post.objects.filter(pk=post.pk)
    if hidden and post.author_id == access.user.pk and not access.is_staff:
        row.filter(hidden=False).update(hidden=True, taken_back=True)
        return
    access.require_staff()
    if row.exclude(hidden=hidden, taken_back=False).update(hidden=hidden, taken_back=False):
        access.log(
            _("Hid post {number} in the discussion.", number=post.pk)
            if hidden
            else _("Showed post {number} in the discussion.", number=post.pk)
        )


@transaction.atomic
def set_closed(access: Access, question_id: int, closed: bool) -> None:
    access.require_staff()
    question = question_in(access, question_id)
    if Post.objects.filter(pk=question.pk, closed=not closed).update(closed=closed):
        access.log(
            _("Closed question {number} in the discussion.", number=question.pk)
            if closed
            else _("Reopened question {number} in the discussion.", number=question.pk)
        )


def _post(access: Access, question: Post | None, title: str, text: str) -> Post:
    post = Post(
        competition=access.competition,
        question=question,
        author=access.user,
        by_staff=access.is_staff,
        title=" ".join(title.split()),
        text=text.replace("\r\n", "\n").rstrip(),
    )
    validate(post)
    own, now = access.competition.posts.filter(author=access.user), timezone.now()
    just_now = own.filter(question=question, hidden=False, created_at__gt=now - _DOUBLE_CLICK)
    if same := just_now.filter(title=post.title, text=post.text).first():
        return same
    for most, period, period_name in () if access.is_staff else LIMITS:
        times = list(own.filter(created_at__gt=now - period).values_list("created_at", flat=True))
        if len(times) >= most:
            again = access.course.format_time(sorted(times)[-most] + period + timedelta(minutes=1))
            raise QuotaUsed(
                _(
                    "You may post {most} times in {period}. Try again on {again}.",
                    most=most,
                    period=period_name,
                    again=again,
                ),
                "too_many_posts",
            )
    post.save()
    return post
