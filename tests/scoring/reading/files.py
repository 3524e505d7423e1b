"""Builds files in the containers that people send."""

import io
import zipfile

import openpyxl
import pytest

from scoring.faults import Refusal


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    """Each sheet is a list of rows, or a mapping from addresses to cells."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for item in content:
            if isinstance(content, dict):
                sheet[item] = content[item]
            else:
                sheet.append(item)
    return written(book.save)


def written(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def refusal_of(read, *arguments, **options):
    with pytest.raises(Refusal) as caught:
        read(*arguments, **options)
    return [fault.code for fault in caught.value.faults], str(caught.value)
