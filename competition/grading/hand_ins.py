"""Which hand-in each marked part of a scheme reads."""

from collections.abc import Iterable

from competition.core.refusals import Invalid
from competition.grading.scheme import Marked, Scheme
from competition.handins.actions import add_hand_in
from competition.handins.models import HandIn
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import Subject, SubjectAccess, subject_of
from scoring.language import _


def find_hand_in(part: Marked, hand_ins: Iterable[HandIn]) -> HandIn | None:
    """The one that the part names by its id or title, or else that has the part's own title."""
    if isinstance(part.hand_in, int):
        return next((one for one in hand_ins if one.pk == part.hand_in), None)
    title = " ".join((part.hand_in or part.title).split()).casefold()
    return next((one for one in hand_ins if one.title.casefold() == title), None)


def identify_hand_ins(
    access: SubjectAccess, scheme: Scheme, saved: Scheme, *, create: bool = False
) -> Scheme:
    """Gives each marked part its hand-in's id. One that names none keeps what it had, or takes one that an
    earlier part left, or with `create` gets a new one that is due with the predictions."""
    if not scheme.marked_parts:
        return scheme
    hand_ins = list(subject_of(access).hand_ins.order_by("pk"))
    before = {part.title: part for part in saved.marked_parts}
    found = {
        part.title: find_hand_in(part if part.hand_in else before.get(part.title, part), hand_ins)
        for part in scheme.marked_parts
    }
    spare = (one for one in hand_ins if one.made_by_scheme and one not in found.values())
    for part in scheme.marked_parts:
        if found[part.title]:
            continue
        if part.hand_in or isinstance(access, LeagueAccess):
            raise Invalid(_("“{title}” needs a hand-in. Add that first.", title=part.title), "parts")
        found[part.title] = next(spare, None) or (
            add_hand_in(access, {"title": part.title, "made_by_scheme": True}) if create else None
        )
    ids = {title: one.pk for title, one in found.items() if one}
    if len(set(ids.values())) < len(ids):
        raise Invalid(_("Two parts read the same hand-in. Give each its own."), "parts")
    return scheme.with_hand_ins(lambda part: ids.get(part.title))


def drop_unused_hand_ins(subject: Subject, scheme: Scheme) -> None:
    """Deletes those that were made for a part which has gone, if nobody has touched them."""
    untouched = subject.hand_ins.filter(made_by_scheme=True, deadline=None, instructions="", folders=None)
    untouched.exclude(pk__in=[part.hand_in for part in scheme.marked_parts]).delete()


def with_hand_in_titles(scheme: Scheme, subject: Subject) -> Scheme:
    """The scheme for a clone or a file, where ids mean nothing."""
    titles: dict[object, str] = dict(subject.hand_ins.values_list("pk", "title"))
    return scheme.with_hand_ins(lambda part: titles.get(part.hand_in))
