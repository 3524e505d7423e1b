"""The OpenAPI document, and its interactive page on the copy of Swagger UI that Django Ninja has."""

from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from competition.api.errors import ERROR_STATUSES


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **path_parameters: Any) -> HttpResponse:
        return render(request, "api/docs.html", {"document": self.get_openapi_url(api, path_parameters)})


class DocumentedAPI(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> Any:
        document = super().get_openapi_schema(**options)
        for operation in (each for methods in document["paths"].values() for each in methods.values()):
            responses = operation["responses"]
            for status in ERROR_STATUSES:
                responses[status] = responses[422] | {"description": HTTPStatus(status).phrase}
            operation["responses"] = dict(sorted(responses.items()))
            if form := operation.get("requestBody", {}).get("content", {}).get("multipart/form-data"):
                fields = form["schema"]["properties"]
                fields.update({name: _as_form_field(field) for name, field in fields.items()})
        return document


def _as_form_field(field: dict[str, Any]) -> dict[str, Any]:
    """A form has no null, and tools don't see that a “file or null” is a file."""
    kinds: list[dict[str, Any]] = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) != 1:
        return field
    return kinds[0] | {key: value for key, value in field.items() if key != "anyOf"}
