"""The one file reader: bytes as people really save them in, a clean table out."""

from scoring.reading.cleaning import peek_table, read_table
from scoring.reading.options import Reading, ReadOptions
from scoring.reading.table import Table

__all__ = ["ReadOptions", "Reading", "Table", "peek_table", "read_table"]
