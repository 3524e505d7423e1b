from collections.abc import Callable
from dataclasses import MISSING
from datetime import datetime
from functools import cache, partial
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from ninja import Schema
from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    create_model,
)

from scoring.settings import Setting, Settings, item_type, split_list

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")


class Input(Schema):
    """A JSON body. A misspelt setting is refused, not silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Output(BaseModel):
    """For answers with many rows: ninja's Schema reads each field through Python."""

    model_config = ConfigDict(from_attributes=True)


class Items(Schema, Generic[T]):
    items: list[T]


@cache
def _schema_like(kind: type) -> type[Output]:
    fields: dict[str, Any] = {name: (hint, ...) for name, hint in get_type_hints(kind).items()}
    doc = None if str(kind.__doc__).startswith(f"{kind.__name__}(") else kind.__doc__  # not Python's stand-in
    return create_model(kind.__name__, __base__=Output, __doc__=doc, **fields)


# Answers with a named tuple as an object. Left to itself, pydantic makes a list of it.
AsObject = Annotated[T, GetPydanticSchema(lambda kind, handler: handler.generate_schema(_schema_like(kind)))]


def with_settings(*groups: Settings) -> Callable[[type[S]], type[S]]:
    """Gives a schema a field for each of these settings, unless it declares that field itself.

    In an `Input` each is optional. Its bounds are only described there: the actions check them.
    """

    def decorate(schema: type[S]) -> type[S]:
        make = _input_field if issubclass(schema, Input) else _output_field
        settings = [
            each for group in groups for each in group.values() if each.name not in schema.model_fields
        ]
        fields: dict[str, Any] = {each.name: make(each) for each in settings}
        return create_model(
            schema.__name__, __base__=schema, __module__=schema.__module__, __doc__=schema.__doc__, **fields
        )

    return decorate


def _input_field(setting: Setting) -> tuple[Any, Any]:
    kind = AwareDatetime if setting.type is datetime else setting.type
    options: dict[str, Any] = {"description": setting.help or None}
    options |= {"default_factory": type(None)} if setting.default is MISSING else {"default": setting.default}
    if setting.bounds:
        options["json_schema_extra"] = dict(zip(("minimum", "maximum"), setting.bounds, strict=True))
    kind = kind | None if setting.is_nullable else kind
    if item := item_type(setting.type):
        kind = Annotated[kind, BeforeValidator(partial(_as_list, item))]
    return kind, Field(**options)


def _as_list(item: type, sent: Any) -> Any:
    """One value is a list of one, and a form's empty value a list of none. Numbers may have commas."""
    if sent is None or isinstance(sent, dict):
        return sent
    values = sent if isinstance(sent, list | tuple) else [sent]
    if item is str:
        return [value for value in values if value != ""]
    return [
        each for value in values for each in (split_list(value, item) if isinstance(value, str) else [value])
    ]


def _output_field(setting: Setting) -> tuple[Any, Any]:
    return setting.type | None if setting.is_nullable else setting.type, Field(
        description=setting.help or None
    )


class Reason(Input):
    reason: str


_BINARY = {"schema": {"type": "string", "format": "binary"}}

# The `openapi_extra` of a route that answers with a file.
FILE_ANSWER: dict[str, Any] = {
    "responses": {
        200: {
            "description": "The file",
            "content": {"text/csv": _BINARY, "application/octet-stream": _BINARY},
        }
    }
}
