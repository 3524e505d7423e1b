from competition.accounts.links import password_path
from competition.accounts.models import User
from competition.core import mail
from competition.core.links import absolute_url
from competition.core.models import Job


def mail_password_link(job: Job, user_id: int) -> None:
    user = User.objects.get(pk=user_id)
    mail.send(
        user.email,
        "Set your Podium password",
        f"Open this link to choose a new password. It works once, for a week.\n\n"
        f"{absolute_url(password_path(user))}\n\nIf you didn't ask for it, ignore this message.\n",
    )
