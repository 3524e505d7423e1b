from django import forms

from competition.notices.models import LONGEST_ANNOUNCEMENT, LONGEST_POST
from competition.web.forms.base import Form

_MARKDOWN = "Markdown works: **bold**, `code`, and ``` around a block of code."


def _text(label: str, longest: int) -> forms.CharField:
    # Not stripped: a first line that is indented is a block of code.
    widget = forms.Textarea({"rows": 6, "maxlength": longest})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=_MARKDOWN)


class QuestionForm(Form):
    title = forms.CharField(max_length=150)
    text = _text("Question", LONGEST_POST)


class ReplyForm(Form):
    text = _text("Your reply", LONGEST_POST)


class AnnouncementForm(Form):
    title = forms.CharField(max_length=150)
    text = _text("Text", LONGEST_ANNOUNCEMENT)


class MailedAnnouncementForm(AnnouncementForm):
    mail = forms.BooleanField(label="Mail it to the students too", required=False)


class MailForm(Form):
    mail_reminders = forms.BooleanField(
        label="Remind me before a deadline if I haven't submitted", required=False
    )
    mail_announcements = forms.BooleanField(label="Send me the announcements that staff mail", required=False)


class ReminderForm(Form):
    hours = forms.IntegerField(label="Hours before a deadline", help_text="0 turns reminders off.")
