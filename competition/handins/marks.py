"""Giving and removing the marks that grades read."""

from competition.core.refusals import Invalid, NotReady, validate
from competition.handins.folders import changing, ensure_folder
from competition.handins.models import Mark
from competition.handins.queries import party_for_staff
from competition.handins.wording import name_of
from competition.leagues.subjects import SubjectAccess
from scoring.language import _


def give_mark(
    access: SubjectAccess,
    hand_in_id: int,
    user_id: int,
    share: float,
    comment: str = "",
    version_id: int | None = None,
) -> Mark:
    """Marks a student's party. With `version_id` (0 for no file), it is refused if another counts by now."""
    access.require_staff()
    if not 0 <= share <= 1:
        raise Invalid(_("A mark is a share from 0 to 1, or 0% to 100%."), "share")
    with changing(access, hand_in_id) as hand_in:
        party = party_for_staff(access, hand_in, user_id)
        counted = party.counted.id if party.counted else None
        if version_id is not None and version_id != (counted or 0):
            raise NotReady(_("Another version counts by now. Read that one, then mark it."), "replaced")
        folder = ensure_folder(party)
        mark = Mark.objects.filter(folder=folder).first() or Mark(folder=folder)
        mark.version_id, mark.share, mark.comment = counted, share, comment.strip()
        validate(mark)
        mark.save()
        access.log(
            _(
                "Marked “{title}” of {who}: {share:.4g}%.",
                title=hand_in,
                who=name_of(party),
                share=share * 100,
            )
        )
    return mark


def remove_mark(access: SubjectAccess, hand_in_id: int, user_id: int) -> None:
    with changing(access, hand_in_id) as hand_in:
        party = party_for_staff(access, hand_in, user_id)
        if Mark.objects.filter(folder=party.folder_id or 0).delete()[0]:
            access.log(_("Removed the mark for “{title}” of {who}.", title=hand_in, who=name_of(party)))
