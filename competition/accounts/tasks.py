from django.contrib.sessions.models import Session
from django.utils import timezone

from competition.accounts.links import MAILED_LINKS, verification_path
from competition.accounts.models import User
from competition.core import mail
from competition.core.jobs import JobLane, job_handler
from competition.core.links import absolute_url
from competition.core.models import Job
from competition.core.sweep import on_every_sweep
from competition.core.transactions import delete_if_any
from scoring.language import _


@job_handler("mail_password_link", JobLane.MAIL)
def mail_password_link(job: Job, user_id: int) -> None:
    user = User.objects.get(pk=user_id)
    mail.send(
        user.email,
        _("Set your Podium password"),
        _(
            "Open this link to choose a new password. It works once, for a week.\n\n{link}\n\nIf you didn't "
            "ask for it, ignore this message.\n",
            link=absolute_url(MAILED_LINKS.path(user)),
        ),
    )


@job_handler("mail_verification_link", JobLane.MAIL)
def mail_verification_link(job: Job, user_id: int) -> None:
    user = User.objects.get(pk=user_id)
    mail.send(
        user.email,
        _("Verify your address for Podium"),
        _(
            "Open this link to show that the address is yours. It works for a week.\n\n{link}\n\nIf you "
            "made no account, someone else has used your address. “Forgot your password?” on the sign-in "
            "page takes the account from them.\n",
            link=absolute_url(verification_path(user)),
        ),
    )


@on_every_sweep
def delete_old_sessions() -> None:
    delete_if_any(Session.objects.filter(expire_date__lt=timezone.now()))
