"""What is declared about a setting. Forms, API schemas, competition files, clones and the log read it."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from enum import Enum, IntEnum, auto
from types import NoneType, UnionType
from typing import Any, get_args

from scoring.faults import Fault
from scoring.language import _


class Section(IntEnum):
    """Where a setting stands on its page, in this order."""

    ABOUT = auto()
    TIMES = auto()
    QUOTA = auto()
    TEAMS = auto()
    TASK = auto()
    SPLIT = auto()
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
    type: Any  # without `| None`
    is_nullable: bool = False
    default: Any = MISSING
    label: str
    help: str = ""
    section: Section | None = None  # None: a page that offers it has a field of its own for it
    fixed: Fixed = Fixed.NEVER

    bounds: tuple[float, float] | None = None  # both ends are allowed
    check: Callable[[Any], str | None] | None = None  # what else is wrong with a value
    choices: Mapping[Any, str] | None = None
    max_length: int | None = None

    is_share: bool = False  # pages show it as a percentage
    is_secret: bool = False  # random if left out, and never shown again
    is_spent: bool = False  # prepared files show its effect, so a clone of those files leaves it out
    lines: int = 0  # the height of a long text's box. A competition file keeps such a text in its own file
    purpose: str = ""  # for one that names columns: as in “there is no column x to predict”

    def fault(self, value: Any) -> str | None:
        """What is wrong with this value."""
        if self.check and (message := self.check(value)):
            return message
        if self.bounds and not self.bounds[0] <= value <= self.bounds[1]:
            low, high = map(self.text, self.bounds)
            return _("{setting}: This must be from {low} to {high}.", setting=self.label, low=low, high=high)
        return None

    def text(self, value: Any) -> str:
        """The value as a sentence gives it."""
        if isinstance(value, bool):
            return _("yes") if value else _("no")
        if value in (None, "", ()):
            return _("none")
        if isinstance(value, tuple):
            return ", ".join(map(str, value))
        return f"{value * 100:g}%" if self.is_share else str(value)


Settings = Mapping[str, Setting]


def setting(default: Any, label: str, section: Section | None, **options: Any) -> Any:
    """Declares a dataclass's field as a setting. The options are those of `Setting`."""
    return field(default=default, metadata={"label": label, "section": section, **options})


def dataclass_settings(cls: Any, fixed: Fixed) -> Settings:
    """The settings that a dataclass declares. `fixed` holds for those that don't say."""
    found = {}
    for each in fields(cls):
        if each.metadata:
            types = get_args(each.type) if isinstance(each.type, UnionType) else (each.type,)
            read = {
                "type": types[0],
                "is_nullable": NoneType in types,
                "default": each.default,
                "fixed": fixed,
            }
            found[each.name] = Setting(name=each.name, **read | dict(each.metadata))
    return found


def values_of(holder: object, settings: Settings) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in settings}


def changed_settings(
    settings: Settings, before: Mapping[str, Any], after: Mapping[str, Any]
) -> list[Setting]:
    return [each for name, each in settings.items() if name in after and after[name] != before[name]]


def faults_in(settings: Settings, values: Mapping[str, Any]) -> list[Fault]:
    """A fault, under the setting's name, for each value that it doesn't allow."""
    given = [(each, values[name]) for name, each in settings.items() if values.get(name) is not None]
    return [Fault(each.name, message) for each, value in given if (message := each.fault(value))]
