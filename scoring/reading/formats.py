"""Tells a file's format from its first bytes. Its name is never trusted."""

import re
from enum import StrEnum

from scoring.faults import Fault, Refusal
from scoring.language import _


class Format(StrEnum):
    ZIP = "zip"
    GZIP = "gzip"
    BZIP2 = "bzip2"
    XZ = "xz"
    TAR = "tar"
    WORKBOOK = "workbook"
    PARQUET = "Parquet"
    STATA = "Stata"
    TEXT = "text"


_SIGNATURES = {
    Format.ZIP: rb"PK(\x03\x04|\x05\x06)",
    Format.GZIP: rb"\x1f\x8b",
    Format.BZIP2: rb"BZh\d(1AY&SY|\x17rE8P)",
    Format.XZ: rb"\xfd7zXZ\x00",
    Format.TAR: rb".{257}ustar(\x00|  \x00)",
    Format.WORKBOOK: rb"\xd0\xcf\x11\xe0",
    Format.PARQUET: rb"PAR1[\x00-\x08\x15\x16\x19]",
    Format.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_OTHER_FILES = {
    rb"%PDF-": _("a PDF"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": _("an image"),
    rb"RD[XA][23]\n|[XB]\n\x00": _("an R object (.rds or .RData)"),
    rb"MATLAB \d\.\d MAT|\x89HDF": _("a MATLAB or HDF5 file"),
    rb"\x93NUMPY": _("a NumPy array (.npy)"),
    rb"\x80[\x02-\x05]": _("a Python pickle"),
    rb"ARROW1\x00|FEA1\x00": _("a Feather file"),
    rb"\$FL[23]@": _("an SPSS file"),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": _("a 7-Zip, RAR or Zstandard archive"),
    rb"\{\\rtf": _("a rich-text document"),
}
_CODE = (
    rb"import [\w.]+( as \w+)?\s*$|from [\w.]+ import |(library|require|setwd|set\.seed|rm|source|print)\("
    rb"|[\w.]+ *<- *\S|[\w.]+ *= *[\w.]+\(|def \w+\("
    rb"|using [A-Z]\w+|clear( all)?;?\s*$|(import delimited|use) \""
)
_OTHER_TEXTS = {
    rb'\s*\{.{0,2000}"(cells|nbformat)"\s*:|---\s+title:': _("a notebook"),
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON",
    rb"\s*<(?i:!doctype|html|\?xml|table)": _("a web page or XML"),
    rb"#!/|(\s*[#%*][^\n]*\n){0,50}\s*(?m:" + _CODE + rb")": _("a script"),
    rb"([^\x00-\x08\x0e-\x19]*[\x01-\x08\x0e-\x19]){8}|.*\x00{64}": _("a binary file"),
}
_HEAD = 4096


def format_of(data: bytes) -> Format:
    head = data[:_HEAD]
    for found, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return found
    _refuse_any(_OTHER_FILES, head)
    return Format.TEXT


def check_is_table(text: bytes) -> None:
    """Refuses UTF-8 text that is plainly something else."""
    _refuse_any(_OTHER_TEXTS, text[:_HEAD])


def not_a_table(what: str) -> Refusal:
    message = _(
        "This is {what}, not a table that can be read. Save the table as CSV, for example with write.csv(d, "
        '"table.csv") in R or d.to_csv("table.csv") in pandas, and send that file.',
        what=what,
    )
    return Refusal(Fault("not_a_table", message))


def damaged(found: Format) -> Refusal:
    message = _(
        "This {format} file can't be opened: it is damaged, cut short or protected by a password. Save it "
        "again, or send the table as CSV.",
        format=_("workbook") if found is Format.WORKBOOK else found,
    )
    return Refusal(Fault("damaged_file", message))


def empty(cause: str = "") -> Refusal:
    remedy = _("Check that the table was written in full, and send it again.")
    cause = cause or _("The file is empty.")
    return Refusal(Fault("empty_file", f"{cause} {remedy}"))


def _refuse_any(signatures: dict[bytes, str], head: bytes) -> None:
    for signature, what in signatures.items():
        if re.match(signature, head, re.DOTALL):
            raise not_a_table(what)
