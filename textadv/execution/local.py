"""Rows through a filter in this process: one by one, or on a GPU several at a time."""

import functools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from textadv.errors import RowError
from textadv.execution.ordered import in_order
from textadv.execution.task import RowFilter
from textadv.streams.records import Row, error_row
from textadv.victims.batching import TOO_LARGE, is_out_of_memory

ROWS_ON_A_GPU = 16


def filter_one(row_filter: RowFilter, row: Row) -> Row:
    if "error" in row:
        return row
    try:
        return row_filter(row)
    except RowError as error:
        return error_row(row, str(error))
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return error_row(row, TOO_LARGE)


def filter_here(row_filter: RowFilter, rows: Iterable[Row]) -> Iterator[Row]:
    one = functools.partial(filter_one, row_filter)
    if not row_filter.victim.on_gpu:
        yield from map(one, rows)
        return
    # The threads' model calls meet in the victim's batcher; no attack knows of it.
    threads = ThreadPoolExecutor(ROWS_ON_A_GPU)
    try:
        yield from in_order(
            rows,
            submit=lambda chunk: threads.submit(lambda: list(map(one, chunk))),
            chunk_size=lambda: 1,
            window=2 * ROWS_ON_A_GPU,
        )
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
