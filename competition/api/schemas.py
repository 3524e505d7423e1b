from ninja import Schema
from pydantic import BaseModel, ConfigDict


class Input(Schema):
    """A JSON body. A misspelt setting is refused, not silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Output(BaseModel):
    """For answers with many rows: ninja's Schema reads each field through Python."""

    model_config = ConfigDict(from_attributes=True)


class Reason(Input):
    reason: str
