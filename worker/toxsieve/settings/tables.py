from typing import Annotated, Literal

from msgspec import Meta

from toxsieve.settings.base import Settings

Format = Literal["csv", "tsv", "jsonl", "parquet", "lines"]


class ColumnSettings(Settings, frozen=True, kw_only=True):
    text_column: Annotated[str | None, Meta(description="The column that holds the text.")] = None
    id_column: Annotated[str | None, Meta(description="The column that holds the id.")] = None
    input_format: Annotated[
        Format | None,
        Meta(description="csv, tsv, jsonl, parquet or lines, where the file's name does not say."),
    ] = None


class LabelSettings(Settings, frozen=True, kw_only=True):
    label_column: Annotated[
        str | None, Meta(description="The column that says whether a row is toxic.")
    ] = None
    identity_columns: Annotated[
        str | None,
        Meta(description="Comma-separated columns that say which groups a row mentions."),
    ] = None


class OutputSettings(Settings, frozen=True, kw_only=True):
    output: Annotated[
        str | None,
        Meta(description="Write verdicts to this .jsonl, .csv, .tsv or .parquet file."),
    ] = None
