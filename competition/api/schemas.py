from ninja import Schema
from pydantic import ConfigDict


class Input(Schema):
    """A JSON body. A misspelt setting is refused, not silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reason(Input):
    reason: str
