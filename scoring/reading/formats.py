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
    R = "R"
    SPSS = "SPSS"
    SPSS_PORTABLE = "SPSS portable"
    SAS = "SAS"
    SAS_TRANSPORT = "SAS transport"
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
    Format.R: rb"RD[XAB][23]\r?\n|X\n\x00{3}[\x02\x03]|B\n[\x02\x03]\x00|A\r?\n[23]\r?\n(\d{6}\r?\n){2}",
    Format.SPSS: rb"\$FL[23]@",
    Format.SPSS_PORTABLE: rb".{0,210}ASCII SPSS PORT FILE.{0,500}S\s*P\s*S\s*S\s*P\s*O\s*R\s*T",
    Format.SAS: rb"\x00{12}\xc2\xea\x81\x60",
    Format.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB(RARY|V8) +HEADER RECORD",
}
_OTHER_FILES = {
    rb"%PDF-": _("a PDF"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": _("an image"),
    rb"MATLAB \d\.\d MAT|\x89HDF": _("a MATLAB or HDF5 file"),
    rb"\x93NUMPY": _("a NumPy array (.npy)"),
    rb"\x80[\x02-\x05]": _("a Python pickle"),
    rb"ARROW1\x00|FEA1\x00": _("a Feather file"),
    rb"\x00{12}\xc2\xea\x81\x63": _("a SAS catalogue of formats"),
    rb"\*\*COMPRESSED\*\* ": _("a SAS file from PROC CPORT"),
    rb".{8}ENCRYPTEDSAV": _("an SPSS file with a password"),
    rb"New MicroTSP Workfile|EViews File V": _("an EViews workfile"),
    rb"gretl-bin|gretl-purebin": _("a gretl data file"),
    rb"MTB\d\d.{0,20}\x00": _("a Minitab worksheet"),
    rb"\xff\xff\x00\x00[\x03-\x07]\x00\x00\x00": _("a JMP table"),
    rb"\x0b\x0e\x0a[\x0c\xc1\xcd]": _("an R object from the package qs"),
    rb"SQLite format 3\x00|.{8}DUCK[\x40-\x7f]\x00|.{4}Standard (Jet|ACE) DB": _(
        "a database (SQLite, DuckDB or Access)"
    ),
    rb"[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f].{8}\x00\x00.{18}[A-Za-z]": _("a dBase table (.dbf)"),
    rb"Obj\x01|ORC[\x00-\x08\x11]": _("an Avro or ORC file"),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": _("a 7-Zip, RAR or Zstandard archive"),
    rb"\{\\rtf": _("a rich-text document"),
}
_CODE = (
    rb"import [\w.]+( as \w+)?\s*$|from [\w.]+ import |(library|require|setwd|set\.seed|rm|source|print)\("
    rb"|[\w.]+ *<- *\S|[\w.]+ *= *[\w.]+\(|def \w+\("
    rb"|using [A-Z]\w+|clear( all)?;?\s*$|(import delimited|use) \""
)
_OTHER_TEXTS = {
    rb".*\n@(frequency|horizon|equal[lL]ength) ": _("a time series file (.tsf or .ts)"),
    rb"\s*(?i:@relation)\s": _("an ARFF file from Weka or OpenML"),
    rb"\s*<\?xml.{0,300}<gretldata": _("a gretl data file"),
    rb"# Created by Octave": _("an Octave file"),
    rb"%%MatrixMarket": _("a Matrix Market file"),
    rb"([-+\d.]+( \d+:[-+\d.e]+){2,} ?\r?\n){2}": _("a LIBSVM or SVMlight file"),
    rb"structure\(list\(": _("R code from dput()"),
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
    # Weka's files often open with pages of comments.
    comments = re.match(rb"(?:\s*%[^\n]*\n)*+(?=\s*(?i:@relation)\s)", text[: 64 * _HEAD])
    start = comments.end() if comments else 0
    _refuse_any(_OTHER_TEXTS, text[start : start + _HEAD])


def not_a_table(what: str) -> Refusal:
    message = _(
        "This is {what}, not a table that can be read. Save the table as CSV, for example with write.csv(d, "
        '"table.csv") in R or d.to_csv("table.csv") in pandas, and send that file.',
        what=what,
    )
    return Refusal(Fault("not_a_table", message))


def damaged(found: Format) -> Refusal:
    if found is Format.R:
        message = _(
            "This R file can't be opened: it is damaged, or also holds objects that can't be read, such as "
            'plots. Save the table alone, with saveRDS(d, "table.rds").'
        )
        return Refusal(Fault("damaged_file", message))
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
