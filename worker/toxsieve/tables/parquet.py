"""Parquet. Importing pyarrow is slow, so this module is imported only when it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow
import pyarrow.parquet

from toxsieve.errors import InputError
from toxsieve.tables.columns import fold_distinct
from toxsieve.tables.source import READ_ERRORS, Records, Source

_BATCH_ROWS = 2048
_BUFFER_BYTES = 1 << 20


def read_parquet(source: Source) -> tuple[list[str], Records]:
    if source.is_pipe:
        raise InputError(f"{source.name}: Parquet cannot be read from a pipe; name the file")
    with _damage_as_input_error(source):
        # Without a buffer size, a whole row group is read at once.
        file = pyarrow.parquet.ParquetFile(
            source.stream, buffer_size=_BUFFER_BYTES, pre_buffer=False
        )
    names = fold_distinct(file.schema_arrow.names, source.name)

    def records() -> Records:
        with _damage_as_input_error(source):
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
            rows = (row for batch in batches for row in batch.rename_columns(names).to_pylist())
            yield from enumerate(rows, 1)

    return names, records()


@contextmanager
def _damage_as_input_error(source: Source) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, ValueError, OverflowError, *READ_ERRORS) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{source.name} cannot be read as Parquet: {cause}") from None
