"""What is declared about a setting. Forms, API schemas, competition files, clones and the log read it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from enum import Enum, IntEnum, auto
from types import UnionType
from typing import Any, get_args, get_origin

from scoring.faults import Fault
from scoring.language import _


class Section(IntEnum):
    """Where a setting stands on its page, in this order."""

    ABOUT = auto()
    TIMES = auto()
    QUOTA = auto()
    TEAMS = auto()
    READING = auto()
    TASK = auto()
    SPLIT = auto()
    STRUCTURE = auto()
    METRIC = auto()
    COLUMNS = auto()
    SAFEGUARDS = auto()


class Fixed(Enum):
    """What ends the time in which a setting may change."""

    BY_PUBLISHING = auto()
    BY_REVEAL = auto()
    NEVER = auto()


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Its name is also its form field, its API field and its key in a competition file."""

    name: str
    type: Any  # without `| None`. A list is `tuple[float, ...]` or `tuple[str, ...]`
    is_nullable: bool = False
    default: Any = MISSING
    label: str
    help: str = ""
    section: Section | None = None  # None: a page that offers it has a field of its own for it
    fixed: Fixed = Fixed.NEVER

    bounds: tuple[float, float] | None = None  # both ends are allowed
    check: Callable[[Any], str | None] | None = None  # what else is wrong. Models use validators
    choices: Mapping[Any, str] | None = None
    max_length: int | None = None

    is_share: bool = False  # pages show it as a percentage
    is_secret: bool = False  # random if left out, and never shown again
    is_spent: bool = False  # prepared files show its effect, so a clone of those files leaves it out
    lines: int = 0  # the height of a long text's box. A competition file keeps such a text in its own file
    purpose: str = ""  # for one that names columns: as in “there is no column x to predict”


Settings = Mapping[str, Setting]


def setting(default: Any, label: str, section: Section | None, **options: Any) -> Any:
    """Declares a dataclass's field as a setting. The options are those of `Setting`."""
    return field(default=default, metadata={"label": label, "section": section, **options})


def dataclass_settings(cls: Any, fixed: Fixed) -> Settings:
    """The settings that a dataclass declares. `fixed` holds for those that don't say."""

    def read(each: Field[Any]) -> Setting:
        kind, *others = get_args(each.type) if isinstance(each.type, UnionType) else [each.type]
        options = {"type": kind, "is_nullable": bool(others), "fixed": fixed, **each.metadata}
        return Setting(name=each.name, default=each.default, **options)

    return {each.name: read(each) for each in fields(cls) if each.metadata}


def item_type(kind: Any) -> Any:
    """The type of a list's items, or None if `kind` is not that of a list."""
    return get_args(kind)[0] if get_origin(kind) is tuple else None


def split_list(text: str, item: type) -> list[str]:
    """The items of a list that was typed with commas. Numbers may also have spaces between them."""
    return [part for each in re.split("," if item is str else r"[,;\s]", text) if (part := each.strip())]


def list_text(values: Any) -> str:
    """A list as it is typed."""
    return ", ".join(format(value, ".15g" if isinstance(value, float) else "") for value in values)


def frozen(value: Any) -> Any:
    """A setting's value with a tuple for JSON's list, so that equal values compare as equal."""
    return tuple(value) if isinstance(value, list) else value


def values_of(holder: object, settings: Settings) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in settings}


def changed_settings(
    settings: Settings, before: Mapping[str, Any], after: Mapping[str, Any]
) -> list[Setting]:
    """The settings to which `after` gives another value."""
    return [each for name, each in settings.items() if name in after and after[name] != before[name]]


def faults_in(settings: Settings, values: Mapping[str, Any]) -> Iterator[Fault]:
    """A fault, under the setting's name, for each value that it doesn't allow."""
    for name, each in settings.items():
        if (value := values.get(name)) is None:
            continue
        if each.check and (message := each.check(value)):
            yield Fault(name, message)
        elif each.bounds and not each.bounds[0] <= value <= each.bounds[1]:
            low, high = each.bounds
            yield Fault(
                name, _("{label}: Choose from {low} to {high}.", label=each.label, low=low, high=high)
            )
