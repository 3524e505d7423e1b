"""Reading a competition's TOML file. Its keys are the API's own names for the settings."""

import tomllib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from typing import Any
from zoneinfo import ZoneInfo

from ninja import Field
from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from competition.api.competition_schemas import Settings
from competition.api.hand_ins import HandInIn
from competition.api.schemas import Input, S
from competition.api.teams import TeamRules
from competition.baselines.actions import DEFAULT_SECONDS, MAX_SECONDS, MIN_SECONDS
from competition.cloning.exporting import FILE_FORMAT
from competition.core.refusals import Invalid
from competition.grading.scheme import Scheme
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE
from scoring.simulation import NOISE
from scoring.structure import MAX_SEASON_LENGTH, Split

_MAX_DEPTH = 10
_TIME_FORM = _("Write a time in full and without quotes, such as 2027-03-12T17:00:00")


class Simulation(Input):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    generator: str = ""
    rows: int | None = None
    noise: float = NOISE.default

    model: str = ""
    target: str = ""
    positive: str | None = None
    drop: list[str] = Field(default_factory=list)


class MadeStructure(Input):
    """What Podium found and did when the exported data was prepared."""

    unit_columns: list[str] = Field(default_factory=list)
    time_columns: list[str] = Field(default_factory=list)
    season_length: int = Field(1, ge=1, le=MAX_SEASON_LENGTH)
    split: Split = Split.ROWS


class BaselineWish(Input):
    wanted: bool = True
    shown: bool = True
    seconds: int = Field(DEFAULT_SECONDS, ge=MIN_SECONDS, le=MAX_SECONDS)


class NamedFile(Input):
    path: str
    description: str = ""


class NamedPicture(Input):
    path: str
    alt: str


class ColumnNote(Input):
    description: str = ""
    unit: str = ""


class Definition(Settings):
    # So that `positive = 1` needs no quotes.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: int | None = Field(None, ge=FILE_FORMAT, le=FILE_FORMAT)
    legacy_reading: bool = False
    course: str = ""
    title: str
    metric: str = ""
    deadline: AwareDatetime = Field(strict=True)

    data: str = ""
    train: str = ""
    test: str = ""
    solution: str = ""
    description_file: str = ""
    rules_file: str = ""
    dictionary_file: str = ""
    files: list[NamedFile] | None = None
    pictures: list[NamedPicture] = Field(default_factory=list)
    dictionary: dict[str, ColumnNote] = Field(default_factory=dict)

    structure: MadeStructure | None = None
    simulation: Simulation | None = None
    teams: TeamRules = Field(default_factory=lambda: TeamRules.model_validate({}))
    baselines: dict[str, BaselineWish] = Field(default_factory=dict)
    hand_ins: list[HandInIn] = Field(default_factory=list)
    grading: Scheme = Scheme()

    @field_validator("files", mode="before")
    @classmethod
    def _take_bare_paths(cls, files: Any) -> Any:
        is_list = isinstance(files, list)
        return [{"path": each} if isinstance(each, str) else each for each in files] if is_list else files

    @property
    def is_early_export(self) -> bool:
        """Whether release 0.1.0 wrote it, which spelled out every setting, even one that had no effect."""
        spelled_out = {"seed", "split", "train_share", "public_share", "disguise", "ladder", "open_board"}
        return self.format is None and spelled_out <= self.model_fields_set

    @property
    def is_early_split(self) -> bool:
        """Whether its seed stands for the rows that release 0.1.0's automatic split drew."""
        sent = self.sent()
        since = {"format", "structure", "unit_column", "time_column", "season_length", "test_from", "horizon"}
        is_automatic = sent.get("split", Split.AUTOMATIC) == Split.AUTOMATIC
        return "seed" in sent and is_automatic and not since & sent.keys()


_TABLES: dict[str, type[Input]] = {
    "structure": MadeStructure,
    "simulation": Simulation,
    "teams": TeamRules,
    "baselines": BaselineWish,
    "hand_ins": HandInIn,
    "files": NamedFile,
    "pictures": NamedPicture,
    "dictionary": ColumnNote,
}


def text_of(content: bytes, filename: str) -> str:
    if len(content) > MEGABYTE:
        raise Invalid(
            _("{filename} is over 1 MB, which is too long for text. Is it the data?", filename=filename),
            TOO_LARGE,
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(
            _("{filename} is not text in UTF-8. Save it again in that encoding.", filename=filename),
            "not_utf8",
        ) from None


def parse(content: bytes, filename: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(content, filename))
    except (ValueError, RecursionError) as error:
        raise Invalid(
            _("{filename} is not valid TOML: {error}.", filename=filename, error=error), "not_toml"
        ) from None


def definition_of(document: dict[str, Any], zone: ZoneInfo, shift: timedelta) -> Definition:
    return validated(Definition, document, zone, shift)


def validated(schema: type[S], document: dict[str, Any], zone: ZoneInfo, shift: timedelta) -> S:
    """Times with no offset are on the clocks of `zone`. A shift keeps each at its place on those clocks."""

    def settled(value: Any, *path: str) -> Any:
        key = ".".join(path)
        if len(path) > _MAX_DEPTH:
            raise Invalid(_("{key}: No setting is nested this deeply.", key=path[0]), path[0])
        match value:
            case dict():
                return {name: settled(inner, *path, name) for name, inner in value.items()}
            case list():
                return [settled(inner, *path, str(place)) for place, inner in enumerate(value, 1)]
            case datetime():
                return _moment(value, zone, shift, key)
            case date() if key == "test_from":
                return value.isoformat()
            case date() | time():
                raise Invalid(f"{key}: {_TIME_FORM}.", key)
            case str() if "\0" in value:
                raise Invalid(_("{key}: Null characters are not allowed.", key=key), key)
            case str() if path[-1] in ("by", "until", "deadline") or path[-1].endswith("_at"):
                raise Invalid(f"{key}: {_TIME_FORM}.", key)  # as text, it would escape the shift
        return value

    try:
        return schema.model_validate(settled(document))
    except ValidationError as error:
        raise Refusal(*(_fault(detail, schema) for detail in error.errors())) from None


def _moment(moment: datetime, zone: ZoneInfo, shift: timedelta, key: str) -> datetime:
    if not 2000 <= moment.year < 3000:
        raise Invalid(_("{key}: A time must lie between the years 2000 and 3000.", key=key), key)
    if moment.tzinfo and not shift:
        return moment
    local = (moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)) + shift
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise Invalid(
            _(
                "{key}: The clocks change in {zone} on {local:%Y-%m-%d}, so {local:%H:%M} comes twice or "
                "not at all. Choose another time.",
                key=key,
                zone=zone.key,
                local=local,
            ),
            key,
        )
    return local.astimezone(UTC)


def _fault(detail: ErrorDetails, schema: type[BaseModel]) -> Fault:
    path = [str(part + 1 if isinstance(part, int) else part) for part in detail["loc"]]
    key = ".".join(path)
    if detail["type"] == "extra_forbidden":
        return Fault(
            "unknown_key", " ".join([_("{key}: There is no such key.", key=key), *_advice(path, schema)])
        )
    if detail["type"] == "missing":
        return Fault(key, _("{key}: This key is needed.", key=key))
    return Fault(key, f"{key}: {_TIME_FORM if detail['type'] == 'datetime_type' else detail['msg']}.")


def _advice(path: list[str], top: type[BaseModel]) -> Iterator[str]:
    *tables, name = path
    here = _TABLES.get(tables[0]) if tables else top
    homes = [table for table, schema in _TABLES.items() if name in schema.model_fields]
    if tables and name in top.model_fields:
        yield _("Move it above the first [table].")
    elif homes and homes[0] in top.model_fields:
        yield _("It belongs under [{table}].", table=homes[0])
    elif close := get_close_matches(name, here.model_fields if here else (), 1):
        yield _("Did you mean “{key}”?", key=close[0])
