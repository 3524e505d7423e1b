from django import forms

from competition.notices.models import MAX_ANNOUNCEMENT_LENGTH, MAX_POST_LENGTH
from competition.web.forms.base import Form
from scoring.language import _

_MARKDOWN = _("Markdown works: **bold**, `code`, ``` around a block of code, and $x^2$ for a formula.")


def _text(label: str, longest: int) -> forms.CharField:
    # Not stripped: a first line that is indented is a block of code.
    widget = forms.Textarea({"rows": 6, "maxlength": longest})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=_MARKDOWN)


class QuestionForm(Form):
    title = forms.CharField(label=_("Title"), max_length=150)
    text = _text(_("Question"), MAX_POST_LENGTH)


class ReplyForm(Form):
    text = _text(_("Your reply"), MAX_POST_LENGTH)


class AnnouncementForm(Form):
    title = forms.CharField(label=_("Title"), max_length=150)
    text = _text(_("Text"), MAX_ANNOUNCEMENT_LENGTH)


class MailedAnnouncementForm(AnnouncementForm):
    mail = forms.BooleanField(
        label=_("Mail it to the students too"),
        required=False,
        help_text=_("The mail goes at once, and can't be called back."),
    )


class MailForm(Form):
    mail_reminders = forms.BooleanField(
        label=_("Remind me before a deadline if I haven't submitted"), required=False
    )
    mail_announcements = forms.BooleanField(
        label=_("Send me the announcements that staff mail"), required=False
    )


class ReminderForm(Form):
    hours = forms.IntegerField(label=_("Hours before a deadline"), help_text=_("0 turns reminders off."))
