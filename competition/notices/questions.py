"""Asking, answering and reading questions. Classmates get a team's name or a number, never a real name."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from django.db import transaction
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from pydantic import Field

from competition.core.refusals import Invalid, NotAllowed, NotFound, QuotaUsed, or_not_found, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.notices.models import Post
from competition.teams.models import TeamMember
from scoring.language import _


@dataclass(frozen=True)
class PostView:
    id: int
    title: str
    text: str
    author: Annotated[str, Field(description="For a student: their team's name, or a number")]
    real_name: Annotated[str | None, Field(description="For staff")]
    by_staff: bool
    mine: bool
    created_at: datetime
    hidden: bool
    taken_back: Annotated[bool, Field(description="Hidden by its author. Its replies stay in sight")]
    closed: bool
    reply_count: int
    answered: Annotated[bool, Field(description="By staff")]


def visible_posts(access: Access) -> QuerySet[Post]:
    """The posts that the viewer may see. An author sees their hidden ones, to know what became of them.

    A question that was taken back stays for the sake of its replies, and `views_of` leaves out its words.
    """
    posts = access.competition.posts.select_related("author")
    if access.is_staff:
        return posts
    own = None if access.previewing else access.user.pk
    in_sight = Q(question=None) | Q(question__hidden=False) | Q(question__taken_back=True)
    has_replies = Exists(Post.objects.filter(_readable(access), question=OuterRef("pk")))
    return posts.filter(
        _readable(access) | Q(has_replies, taken_back=True), in_sight | Q(question__author=own)
    )


def _readable(access: Access) -> Q:
    if access.is_staff:
        return Q()
    return Q(hidden=False) | Q(author=None if access.previewing else access.user.pk)


def questions_of(access: Access, search: str = "") -> QuerySet[Post]:
    """The visible questions, the latest activity first."""
    posts = visible_posts(access)
    questions = posts.filter(question=None)
    if search:
        matches = posts.filter(_readable(access), Q(title__icontains=search) | Q(text__icontains=search))
        questions = questions.filter(pk__in=matches.values(thread=Coalesce("question", "pk")))
    latest = Max("replies__created_at", filter=Q(replies__hidden=False))
    return questions.alias(active_at=Coalesce(latest, "created_at")).order_by("-active_at", "-pk")


def post_in(access: Access, post_id: int) -> Post:
    return or_not_found(
        visible_posts(access).filter(pk=post_id).first(), _("The discussion has no such post.")
    )


def question_in(access: Access, question_id: int) -> Post:
    if (post := post_in(access, question_id)).question_id:
        raise NotFound(_("The discussion has no such question."))
    return post


def replies_to(access: Access, question_id: int) -> QuerySet[Post]:
    return visible_posts(access).filter(question=question_id).order_by("pk")


def views_of(access: Access, posts: Iterable[Post]) -> list[PostView]:
    # Read first, so that the names include the author of a post that arrives meanwhile.
    competition, posts = access.competition, list(posts)
    names = _public_names(access)
    members = access.course.memberships.select_related("user") if access.is_staff else ()
    real_names = {member.user_id: str(member) for member in members}
    replies = competition.posts.filter(hidden=False).exclude(question=None).values_list("question")
    counts = {
        pk: (count, by_staff > 0)
        for pk, count, by_staff in replies.annotate(
            total=Count("pk"), answers=Count("pk", filter=Q(by_staff=True))
        )
    }
    views = [
        PostView(
            post.pk,
            post.title,
            post.text,
            (post.author.name or _("Staff")) if post.by_staff else names[post.author_id],
            None if post.by_staff else real_names.get(post.author_id),
            post.by_staff,
            post.author_id == access.user.pk and not access.previewing,
            post.created_at,
            post.hidden,
            post.taken_back,
            post.closed,
            *counts.get(post.pk, (0, False)),
        )
        for post in posts
    ]
    return [
        replace(view, title=_("A question that was taken back"), text="", author="")
        if view.hidden and not (view.mine or access.is_staff)
        else view
        for view in views
    ]


def _public_names(access: Access) -> dict[int, str]:
    """Each writer's team name. Someone with no team is numbered by when they first wrote."""
    writers = access.competition.posts.filter(by_staff=False).values_list("author")
    in_order = writers.annotate(first=Min("pk")).order_by("first")
    teams = TeamMember.objects.filter(competition=access.competition).values_list("user", "team__name")
    return {
        author: _("Student {number}", number=number) for number, (author, _first) in enumerate(in_order, 1)
    } | dict(teams)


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
