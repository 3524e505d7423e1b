"""The OpenAPI document, and its interactive page on the copy of Swagger UI that Django Ninja has."""

from functools import cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import REF_TEMPLATE

from competition.api.errors import ERROR_STATUSES, Errors


class SwaggerPage(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **path_parameters: Any) -> HttpResponse:
        return render(request, "api/docs.html", {"document": self.get_openapi_url(api, path_parameters)})


class DocumentedAPI(NinjaAPI):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Building it takes most of a second, and anyone may ask for it.
        self._document_under = cache(self._document)

    def get_openapi_schema(
        self, *, path_prefix: str | None = None, path_params: dict[str, Any] | None = None
    ) -> Any:
        return self._document_under(
            self.get_root_path(path_params or {}) if path_prefix is None else path_prefix
        )

    def _document(self, path_prefix: str) -> Any:
        """Ninja's document, with the errors that any route can give, so that no route declares them."""
        document = super().get_openapi_schema(path_prefix=path_prefix)
        errors = Errors.model_json_schema(ref_template=REF_TEMPLATE)
        document["components"]["schemas"] |= errors.pop("$defs") | {"Errors": errors}
        content = {"application/json": {"schema": {"$ref": REF_TEMPLATE.format(model="Errors")}}}
        for operation in (each for methods in document["paths"].values() for each in methods.values()):
            responses = operation["responses"]
            for status in ERROR_STATUSES:
                responses[status] = {"description": HTTPStatus(status).phrase, "content": content}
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
