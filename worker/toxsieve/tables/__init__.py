"""The one reader of tables, for scoring and for training."""

from toxsieve.tables.labels import parse_label
from toxsieve.tables.table import Row, Table, open_table, read_columns

__all__ = ["Row", "Table", "open_table", "parse_label", "read_columns"]
