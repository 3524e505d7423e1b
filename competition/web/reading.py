"""The part of the second screen that shows how the files were read, and lets the instructor say otherwise."""

from collections.abc import Mapping
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest

from competition.hosting.plan import Source
from competition.hosting.reading import leading_role, readings_of, unused_options
from competition.web.forms.reading import ReadingForm
from competition.web.sources import TablePreview, preview_sources
from scoring.faults import Fault, Refusal
from scoring.reading import ReadOptions


class ReadingStep:
    """Reads the files' first rows as the page asks, or else with the `earlier` options."""

    def __init__(
        self, request: HttpRequest, sources: Mapping[str, Source], earlier: ReadOptions | None = None
    ) -> None:
        self.form = ReadingForm(request, earlier)
        self.is_rereading = "reread" in request.POST
        self.has_several_files = len(sources) > 1
        self.preview: TablePreview | None = None
        self.faults: list[Fault] = []
        readings = readings_of(sources, self.form.options)
        try:
            self.preview = preview_sources(sources, readings)
        except Refusal as refusal:
            self.faults = list(refusal.faults)
        first = readings[leading_role(sources)]
        self.first_lines = first.first_lines
        columns = self.preview.table.names if self.preview else first.columns
        self.form.offer([name for each in readings.values() for name in each.sheets], columns)
        if self.preview and self.form.chosen:
            # A code or a line to skip may yet turn up below the first rows.
            for fault in unused_options(readings):
                if fault.code in ("sheet", "encoding", "header_row"):
                    self.form.add_error(fault.code, fault.message)

    @property
    def is_open(self) -> bool:
        return self.is_rereading or not self.settled or self.form.options != ReadOptions()

    @property
    def settled(self) -> TablePreview | None:
        """The preview, if the task can be chosen from it."""
        return None if self.form.errors else self.preview

    def keep_typed(self, *forms: BaseForm) -> None:
        """Shows the task's forms again as they were left, unjudged. A page with a refusal had none."""
        for form in forms:
            form.is_bound = "metric" in self.form.data
            form.errors.clear()

    @property
    def context(self) -> dict[str, Any]:
        return {"reading": self, "table_preview": self.preview}
