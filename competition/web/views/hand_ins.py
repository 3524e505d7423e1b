"""A student's hand-ins: what is due, handing in, and choosing a version."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.core.uploads import take_upload, takes_uploads
from competition.handins import intake
from competition.handins.models import Version
from competition.handins.parties import Party
from competition.handins.progress import own_hand_ins, progress_of, view_of_version, viewers_party
from competition.handins.queries import hand_in_in, version_file
from competition.handins.wording import late_rule
from competition.hosting.timeline import days_late, late_share
from competition.leagues.subjects import SubjectAccess, subject_of
from competition.submissions.models import Submission
from competition.web.decorators import download
from competition.web.forms.hand_ins import VersionForm
from competition.web.pages import done
from competition.web.receipts import without_receipts
from competition.web.subject_pages import render_subject, route, subject_paths
from scoring.language import _


def hand_ins(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    if access.is_staff:
        return redirect(route(access, "manage-hand-ins"), subject_of(access).slug)
    return render_subject(request, access, "handins/list.html", hand_ins=own_hand_ins(access))


@without_receipts
@takes_uploads(is_submission=True)
def hand_in(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    wanted, slug = hand_in_in(access, hand_in_id), subject_of(access).slug
    if access.is_staff:
        return redirect(route(access, "manage-hand-in"), slug, hand_in_id)
    party = viewers_party(access, wanted)
    submissions, due = _submissions(party), party.due
    form = VersionForm.of(request, party=party, submissions=submissions)
    if form.is_valid():
        with form.showing_refusals():
            sent = form.cleaned_data
            upload = take_upload(request, sent["file"])
            version = intake.hand_in_file(
                access,
                hand_in_id,
                upload,
                sent["key"],
                submission_id=sent["submission"],
                choose=sent["choose"],
            )
            _tell_outcome(request, party, version, sent["shown"])
            return redirect(route(access, "hand-in"), slug, hand_in_id)
    return render_subject(
        request,
        access,
        "handins/hand_in.html",
        hand_in=wanted,
        progress=progress_of(party),
        form=form,
        late_rule=late_rule(wanted),
        is_late=timezone.now() >= due.deadline,
        penalty_now=late_share(
            days_late(timezone.now(), due.deadline), due.daily_penalty, due.penalty_is_flat
        ),
        disqualified_reason=party.team.disqualified_reason,
        has_submissions=bool(submissions),
    )


def _submissions(party: Party) -> dict[int, str]:
    """The final picks first. Others can have their code too, as an automatic pick may yet change."""
    if not party.hand_in.for_picks:
        return {}
    own = Submission.objects.entries().valid().filter(team=party.team.id).only("description", "filename")
    return {
        one.pk: _("No. {number}: {title}", number=one.pk, title=one.description or one.filename)
        + (" " + _("(final pick)") if one.pk in party.picks else "")
        for one in sorted(own, key=lambda one: (one.pk not in party.picks, -one.pk))
    }


def _tell_outcome(request: HttpRequest, before: Party, version: Version, shown: int | None) -> None:
    """A teammate's newer file is no reason to refuse this one, which may have come in the last minute."""
    if view_of_version(version).counts:
        messages.success(request, _("{filename} is handed in.", filename=version.filename))
    else:
        messages.warning(request, _("{filename} is kept, but does not count now.", filename=version.filename))
    unseen = [one for one in before.versions if shown is not None and shown < one.id != version.pk]
    if unseen := [one for one in unseen if one.author_id != version.author_id]:
        text = _(
            "A teammate sent {filename} while your page was open. Check that the right one counts.",
            filename=unseen[-1].filename,
        )
        messages.warning(request, text)


@require_POST
def choose(request: HttpRequest, access: SubjectAccess, hand_in_id: int, version_id: int) -> HttpResponse:
    intake.choose_version(access, hand_in_id, version_id)
    return done(
        request, _("That version is chosen."), route(access, "hand-in"), subject_of(access).slug, hand_in_id
    )


_VERSION = "hand-ins/<int:hand_in_id>/versions/<int:version_id>"
urlpatterns = [
    *subject_paths("hand-ins", hand_ins, "hand-ins"),
    *subject_paths("hand-ins/<int:hand_in_id>", hand_in, "hand-in"),
    *subject_paths(f"{_VERSION}/file", download(version_file), "hand-in-version"),
    *subject_paths(f"{_VERSION}/choose", choose, "choose-version"),
]
