"""The API, made of the `router` of every module in this package that has one, and its OpenAPI document."""

import pkgutil
from functools import cache
from http import HTTPStatus
from importlib import import_module
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import REF_TEMPLATE
from ninja.utils import replace_path_param_notation

import competition.api
from competition.api.auth import TokenAuth
from competition.api.errors import ERROR_STATUSES, Errors, add_error_handlers
from competition.api.parser import StrictParser
from competition.core.uploads import upload_rule
from scoring.language import _


class SwaggerPage(DocsBase):
    """The interactive page, on the copy of Swagger UI that Django Ninja has."""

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


api = DocumentedAPI(
    title="Podium",
    version="1",
    description=_(
        "Prediction competitions for courses. Make a token on [your account page](/account) and paste it "
        "under **Authorize**. **Try it out** acts on this site for real. Times are ISO 8601 with an offset."
    ),
    docs=SwaggerPage(),
    auth=TokenAuth(),
    parser=StrictParser(),
    urls_namespace="api",
)
add_error_handlers(api)
_upload_rules = {}
for module in pkgutil.iter_modules(competition.api.__path__, "competition.api."):
    if module.name != __name__ and (router := getattr(import_module(module.name), "router", None)):
        api.add_router("", router)
        for path, path_view in router.path_operations.items():
            for rule in filter(None, (upload_rule(each.view_func) for each in path_view.operations)):
                _upload_rules[replace_path_param_notation(path)] = rule

urls = api.urls
# Ninja puts a view of its own before a path's operations, and that is the one that the gateway finds.
for pattern in urls[0]:
    vars(pattern.callback)["upload_rule"] = _upload_rules.get(f"/{pattern.pattern}")
