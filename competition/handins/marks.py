"""Giving and removing the marks that grades read."""

from collections.abc import Mapping, Sequence
from math import fsum

from django.utils.text import normalize_newlines

from competition.core.refusals import Invalid, NotReady, validate
from competition.handins.folders import changing, ensure_folder
from competition.handins.models import HandIn, Mark
from competition.handins.parties import Party
from competition.handins.queries import party_for_staff
from competition.handins.rubrics import new_titles, read_rubric
from competition.handins.wording import name_of
from competition.leagues.subjects import SubjectAccess
from scoring.language import _
from scoring.reading.wording import listing


def give_mark(
    access: SubjectAccess,
    hand_in_id: int,
    user_id: int,
    given: float | Mapping[str, float],
    comment: str = "",
    versions: Sequence[int] | None = None,
    who: str = "",
) -> None:
    """Gives a student's party a share, or points by criterion. With the `versions` that were read, it is
    refused if others count by now. `who` is what the log calls the party, if not by its name."""
    access.require_staff()
    with changing(access, hand_in_id) as hand_in:
        party = party_for_staff(access, hand_in, user_id)
        mark = checked_mark(hand_in, given, comment)
        if versions is not None and sorted(versions) != party.file_ids:
            raise replaced()
        record_mark(access, party, mark, who or name_of(party))


def replaced() -> NotReady:
    return NotReady(_("Another version counts by now. Read that one, then mark it."), "replaced")


def checked_mark(hand_in: HandIn, given: float | Mapping[str, float], comment: str) -> Mark:
    """A mark that is not yet anyone's."""
    mark = Mark(comment=normalize_newlines(comment).strip())
    if isinstance(given, Mapping):
        rubric = read_rubric(hand_in.rubric)
        if unknown := sorted(given.keys() - {one.title for one in rubric}):
            raise Invalid(_("The rubric has no criterion {titles}.", titles=listing(unknown)), "points")
        if lacking := [one.title for one in rubric if one.title not in given]:
            raise Invalid(_("Give points for {titles} too.", titles=listing(lacking)), "points")
        if not rubric:
            raise Invalid(_("This hand-in has no rubric, so give a share."), "points")
        for title, most in rubric:
            if not 0 <= given[title] <= most:
                raise Invalid(
                    _("“{title}” takes from 0 to {most:g} points.", title=title, most=most), "points"
                )
        mark.points = [[*one, given[one.title]] for one in rubric]
        given = fsum(given.values()) / fsum(one.out_of for one in rubric)
    if not 0 <= given <= 1:
        raise Invalid(_("A mark is a share from 0 to 1, or 0% to 100%."), "share")
    mark.share = given
    validate(mark)
    return mark


def record_mark(access: SubjectAccess, party: Party, mark: Mark, who: str) -> None:
    """Saves a checked mark for the files that count now. Call within `changing`."""
    mark.folder_id = party.folder_id or ensure_folder(party).pk
    mark.version_id = party.counted.id if party.counted else None
    mark.other_versions = [pk for pk in party.file_ids if pk != mark.version_id]
    if party.mark:
        Mark.objects.filter(folder=mark.folder_id).delete()
    mark.save()
    share = mark.share * 100
    access.log(_("Marked “{title}” of {who}: {share:.4g}%.", title=party.hand_in, who=who, share=share))


def remove_mark(access: SubjectAccess, hand_in_id: int, user_id: int, who: str = "") -> None:
    with changing(access, hand_in_id) as hand_in:
        party = party_for_staff(access, hand_in, user_id)
        if Mark.objects.filter(folder=party.folder_id or 0).delete()[0]:
            access.log(
                _("Removed the mark for “{title}” of {who}.", title=hand_in, who=who or name_of(party))
            )


def follow_rewording(hand_in: HandIn, rubric_before: str) -> None:
    """Points stay with a criterion whose title is corrected. Call within `changing`."""
    if titles := new_titles(rubric_before, hand_in.rubric):
        given = list(Mark.objects.filter(folder__hand_in=hand_in).only("points"))
        for mark in given:
            mark.points = [[titles.get(title, title), *numbers] for title, *numbers in mark.points]
        Mark.objects.bulk_update(given, ["points"], batch_size=200)
