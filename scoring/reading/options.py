"""What an instructor says about how their files are read, and the record of what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from encodings import normalize_encoding
from encodings.aliases import aliases

from scoring.language import _
from scoring.reading.wording import quote
from scoring.settings import Fixed, Section, dataclass_settings, setting

MAX_HEADER_ROW = 10_000
COLUMN_TYPES = ("text_columns", "number_columns", "date_columns")
_MAX_ITEMS = 200
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": _("Western European (Windows-1252)"),
    "iso-8859-1": _("Western European (Latin-1)"),
    "iso-8859-15": _("Western European (Latin-9)"),
    "macintosh": _("Western European (Mac)"),
    "ibm850": _("Western European (DOS)"),
    "windows-1250": _("Central European (Windows-1250)"),
    "iso-8859-2": _("Central European (Latin-2)"),
    "windows-1257": _("Baltic (Windows-1257)"),
    "windows-1251": _("Cyrillic (Windows-1251)"),
    "koi8-r": _("Cyrillic (KOI8-R)"),
    "windows-1253": _("Greek (Windows-1253)"),
    "windows-1254": _("Turkish (Windows-1254)"),
    "windows-1255": _("Hebrew (Windows-1255)"),
    "windows-1256": _("Arabic (Windows-1256)"),
    "windows-1258": _("Vietnamese (Windows-1258)"),
    "tis-620": _("Thai (TIS-620)"),
    "gb18030": _("Simplified Chinese (GB18030, GBK)"),
    "big5": _("Traditional Chinese (Big5)"),
    "cp932": _("Japanese (Shift JIS)"),
    "euc-jp": _("Japanese (EUC-JP)"),
    "cp949": _("Korean (EUC-KR)"),
}


def listed_encoding(name: str) -> str | None:
    """The key of `ENCODINGS` for any of Python's names of it, such as latin1 or cp1250."""

    def codec(spelling: str) -> str:
        plain = normalize_encoding(spelling.lower())
        return aliases.get(plain, plain)

    wider = {"shift_jis": "cp932", "gbk": "gb18030", "gb2312": "gb18030", "euc_kr": "cp949"}
    wanted = wider.get(codec(name), codec(name))
    return next((each for each in ENCODINGS if codec(each) == wanted), None)


def _check_encoding(name: str) -> str | None:
    message = _(
        "The encoding {name} is not known. Choose from {known}.", name=quote(name), known=", ".join(ENCODINGS)
    )
    return message if name and not listed_encoding(name) else None


def _check_length(items: tuple[object, ...]) -> str | None:
    return _("List at most {most}.", most=_MAX_ITEMS) if len(items) > _MAX_ITEMS else None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each overrules a guess. Only the types are still needed for files that Podium has written."""

    sheet: str = setting(
        "",
        _("Sheet"),
        Section.READING,
        help=_("The workbook's sheet, the R object or the archive's file that holds the table."),
        max_length=255,
        is_spent=True,
    )
    encoding: str = setting("", _("Encoding"), Section.READING, check=_check_encoding, is_spent=True)
    header_row: int | None = setting(
        None,
        _("Header row"),
        Section.READING,
        help=_("The line with the columns' names, or 0 for none. Empty: Podium finds it."),
        bounds=(0, MAX_HEADER_ROW),
        is_spent=True,
    )
    skip_rows: tuple[int, ...] = setting(
        (),
        _("Rows to skip"),
        Section.READING,
        help=_("Their line numbers, such as 2, 3. The last line is -1."),
        check=_check_length,
        is_spent=True,
    )
    missing_values: tuple[str, ...] = setting(
        (),
        _("Missing-value codes"),
        Section.READING,
        help=_("Such as -999 for every column, or income=-9 for one."),
        check=_check_length,
        is_spent=True,
    )
    text_columns: tuple[str, ...] = setting(
        (),
        _("Columns to read as text"),
        Section.READING,
        help=_("Their values are kept as written, and are categories."),
        purpose=_("to read as text"),
    )
    number_columns: tuple[str, ...] = setting(
        (),
        _("Columns to read as numbers"),
        Section.READING,
        help=_("A column with value labels gives its codes."),
        purpose=_("to read as numbers"),
    )
    date_columns: tuple[str, ...] = setting(
        (),
        _("Columns to read as dates"),
        Section.READING,
        help=_("Students get them as 2024-03-01. A number such as 45352 is a spreadsheet's date."),
        purpose=_("to read as dates"),
        is_spent=True,
    )
    date_order: str = setting(
        "",
        _("Order in columns read as dates"),
        Section.READING,
        help=_("For dates such as 01/02/03, which can be read in several ways."),
        choices={
            "": _("Automatic"),
            "dmy": _("Day, month, year"),
            "mdy": _("Month, day, year"),
            "ymd": _("Year, month, day"),
        },
        is_spent=True,
    )
    # For the files of release 0.1.0's competitions, whose seeds must give the rows that they gave then:
    # none of the later guesses that change a row or a value is made.
    legacy_reading: bool = False

    @property
    def reading(self) -> "ReadOptions":
        """These options alone, where a subclass has more."""
        return ReadOptions(**{name: getattr(self, name) for name in (*READ_SETTINGS, "legacy_reading")})

    def choices_made(self) -> Iterator[tuple[str, object]]:
        """Each choice that was made, with a list's items one by one."""
        for name, each in READ_SETTINGS.items():
            if (value := getattr(self, name)) != each.default:
                yield from ((name, item) for item in (value if isinstance(value, tuple) else [value]))


READ_SETTINGS = dataclass_settings(ReadOptions, Fixed.BY_PUBLISHING)


@dataclass
class Reading:
    """One file's reading. What it finds is kept here, so that it outlasts a refusal."""

    options: ReadOptions = field(default_factory=ReadOptions)
    # The cells of the header and skipped lines of the file for which the lines were numbered, if that is
    # another. A stated line counts here only if it is like those.
    like: set[str] | None = None
    used: set[tuple[str, object]] = field(default_factory=set)  # of `options.choices_made()`
    sheets: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)  # of columns, from the file's own labels
    first_lines: list[str] = field(default_factory=list)
    frame: set[str] = field(default_factory=set)  # this file's own cells of that kind

    def choose_sheet(self, names: list[str]) -> str | None:
        """The stated one of these, if it is among them."""
        self.sheets += names if len(names) > 1 else []
        wanted = self.options.sheet
        found = (
            wanted if wanted in names else next((n for n in names if n.casefold() == wanted.casefold()), None)
        )
        if wanted and found:
            self.used.add(("sheet", wanted))
        return found or None

    def lists(self, option: str, column: str) -> bool:
        """Whether an option names this column."""
        found = {
            (option, name) for name in getattr(self.options, option) if name.casefold() == column.casefold()
        }
        self.used |= found
        return bool(found)
