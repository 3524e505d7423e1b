"""What grading does when hand-ins change."""

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from competition.core.refusals import NotAllowed
from competition.grading.grace import mark_grades_changed
from competition.grading.models import StoredScheme
from competition.grading.scheme import Scheme
from competition.handins.actions import has_work
from competition.handins.folders import hand_ins_changed
from competition.handins.models import HandIn
from competition.leagues.models import League
from competition.leagues.subjects import Subject, owned_by
from scoring.language import _


@receiver(hand_ins_changed)
def compare_release_again(subject: Subject, **signal: object) -> None:
    mark_grades_changed(subject)


@receiver(pre_delete, sender=HandIn)
def keep_graded_hand_in(instance: HandIn, origin: object, **signal: object) -> None:
    stored = StoredScheme.objects.filter(**owned_by(instance.subject)).first() if origin is instance else None
    for part in Scheme.model_validate(stored.definition).marked_parts if stored else ():
        if part.hand_in == instance.pk:
            message = _(
                "The part “{title}” of the grading scheme reads it. Remove that first.", title=part.title
            )
            raise NotAllowed(message, "graded")


@receiver(pre_delete, sender=League)
def keep_handed_in_work(instance: League, origin: object, **signal: object) -> None:
    if origin is instance and (held := next(filter(has_work, instance.hand_ins.all()), None)):
        raise NotAllowed(
            _("Its hand-in “{title}” has files or marks, which are never deleted.", title=held), "has_work"
        )
