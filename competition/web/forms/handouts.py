from typing import Any

from django import forms

from competition.core.storage import key_of
from competition.handouts.dictionary import DICTIONARY_LIMITS, ColumnEntry
from competition.web.forms.base import EditForm, FileField, Form
from scoring.language import _
from scoring.limits import MEGABYTE


class ExtraFileForm(Form):
    file = FileField(label=_("File"), help_text=_("It replaces any file of the same name."))
    description = forms.CharField(label=_("Description"), max_length=300, required=False)


class FileDescriptionForm(Form):
    description = forms.CharField(label=_("Description"), max_length=300, required=False)


class DictionaryFileForm(Form):
    file = FileField(
        label=_("Dictionary"),
        help_text=_(
            "A table of at most {size:g} MB, with the columns column, description and unit.",
            size=DICTIONARY_LIMITS.upload_bytes / MEGABYTE,
        ),
    )


class DictionaryForm(EditForm):
    """Fields are named by a hash of their column, as the data may change while the page is open."""

    def __init__(self, *posted: Any, entries: list[ColumnEntry]) -> None:
        self.parts = {_field_name(each, part): (each, part) for each in entries for part in _PARTS}
        super().__init__(*posted, initial={name: getattr(*place) for name, place in self.parts.items()})
        self.entries = entries
        for name, (entry, part) in self.parts.items():
            label, longest = _PARTS[part]
            widget = forms.TextInput({"aria-label": f"{label}: {entry.name}"})
            self.fields[name] = forms.CharField(
                max_length=longest, required=False, widget=widget, show_hidden_initial=True
            )

    def rows(self) -> list[tuple[ColumnEntry, list[forms.BoundField]]]:
        return [(each, [self[_field_name(each, part)] for part in _PARTS]) for each in self.entries]

    def notes(self) -> dict[str, dict[str, str]]:
        notes: dict[str, dict[str, str]] = {}
        for name, text in self.changes().items():
            entry, part = self.parts[name]
            if name in self.data:
                notes.setdefault(entry.name, {})[part] = text
        return notes


_PARTS = {"description": (_("Description"), 500), "unit": (_("Unit"), 50)}


def _field_name(entry: ColumnEntry, part: str) -> str:
    return f"{part}-{key_of(entry.name.encode())[:12]}"


class PictureForm(Form):
    file = FileField(label=_("Picture"), help_text=_("It replaces any picture of the same name."))
    alt = forms.CharField(
        label=_("What it shows"), max_length=300, help_text=_("Read out to those who can't see it.")
    )


class InstructorPictureForm(PictureForm):
    in_description = forms.BooleanField(label=_("Put it at the end of the description"), required=False)
