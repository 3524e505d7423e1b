"""How the instructor's files are read. It is sent with the task, so no choice is typed and left unused."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest

from competition.web.forms.settings import SettingsForm
from scoring.language import _
from scoring.reading import ReadOptions
from scoring.reading.options import COLUMN_TYPES, ENCODINGS, READ_SETTINGS, listed_encoding
from scoring.settings import Section, faults_in, values_of


def _select(name: str) -> forms.Field:
    """What there is to choose from is known only once the file is read, with what was chosen."""
    setting = READ_SETTINGS[name]
    return forms.CharField(
        label=setting.label, help_text=setting.help, required=False, strip=False, widget=forms.Select
    )


class ReadingForm(SettingsForm):
    settings = READ_SETTINGS

    sheet = _select("sheet")
    encoding = _select("encoding")

    def __init__(self, request: HttpRequest, earlier: ReadOptions | None) -> None:
        self.earlier = earlier or ReadOptions()
        values = values_of(self.earlier, READ_SETTINGS) | {"encoding": listed_encoding(self.earlier.encoding)}
        super().__init__(
            request.POST if "encoding" in request.POST else None, current=values if earlier else None
        )
        self.offer([], [])

    def offer(self, sheets: list[str], columns: list[str]) -> None:
        """What was chosen stays on offer, so that it can be taken back."""
        automatic = {"": _("Automatic")}
        sheet = self["sheet"].value() or ""
        names = {name: name for name in (*sheets, sheet) if name}
        self.fields["sheet"].widget.choices = (automatic | names).items()
        self.fields["encoding"].widget.choices = (automatic | ENCODINGS).items()
        for name in COLUMN_TYPES:
            self.set_choices(name, {each: each for each in (*columns, *(self[name].value() or ()))}.items())

    def clean(self) -> dict[str, Any]:
        for fault in list(faults_in(READ_SETTINGS, self.cleaned_data)):
            self.add_error(fault.code, fault.message)
        return self.cleaned_data

    @property
    def chosen(self) -> dict[str, Any]:
        """What the page sent, if anything."""
        if not self.is_valid():
            return {}
        return self.cleaned_data | {name: tuple(self.cleaned_data[name]) for name in COLUMN_TYPES}

    @property
    def options(self) -> ReadOptions:
        return replace(self.earlier, **self.chosen)

    @property
    def offered_rows(self) -> list[list[forms.BoundField]]:
        """Without the choices for which there is nothing to choose from."""
        empty = {name for name in COLUMN_TYPES if not self.fields[name].widget.choices}
        if len(self.fields["sheet"].widget.choices) == 1:
            empty.add("sheet")
        rows = ([field for field in row if field.name not in empty] for row in self.rows(Section.READING))
        return list(filter(None, rows))
