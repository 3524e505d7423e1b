"""Reading a request's fields. Text that a database could not store is refused here, once, for every route."""

import re
from typing import Any

from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja.parser import Parser
from pydantic_core import from_json

from competition.core.refusals import Invalid
from scoring.language import _

_ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")
_NO_NUL = _("Null characters are not allowed.")


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if b"\\u0000" in request.body and _ESCAPED_NUL.search(request.body):
            raise ValueError(_NO_NUL)
        # Unlike the json module, this refuses lone surrogates, NaN and deep nesting.
        return from_json(request.body, allow_inf_nan=False)

    def parse_querydict(self, data: "MultiValueDict[str, Any]", *args: Any, **options: Any) -> dict[str, Any]:
        if any(isinstance(value, str) and "\0" in value for _, values in data.lists() for value in values):
            raise Invalid(_NO_NUL)
        return super().parse_querydict(data, *args, **options)
