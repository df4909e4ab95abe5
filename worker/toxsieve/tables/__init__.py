"""The one reader of tables, for scoring and for training."""

from toxsieve.tables.formats import format_from_name
from toxsieve.tables.labels import parse_label
from toxsieve.tables.source import STDIN
from toxsieve.tables.table import Row, Table, open_table, read_columns

__all__ = ["STDIN", "Row", "Table", "format_from_name", "open_table", "parse_label", "read_columns"]
