from typing import Annotated

from msgspec import Meta

from toxsieve.settings.base import Settings


class ColumnSettings(Settings, frozen=True, kw_only=True):
    text_column: Annotated[str | None, Meta(description="The column that holds the text.")] = None
    id_column: Annotated[str | None, Meta(description="The column that holds the id.")] = None


class LabelSettings(Settings, frozen=True, kw_only=True):
    label_column: Annotated[
        str | None, Meta(description="The column that says whether a row is toxic.")
    ] = None
    identity_columns: Annotated[
        str | None,
        Meta(description="Comma-separated columns that say which groups a row mentions."),
    ] = None
