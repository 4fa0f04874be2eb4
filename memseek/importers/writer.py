"""Writing records in batches, so that one bad record costs only itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from memseek.errors import MemseekError
from memseek.importers.report import Entry, Report

T = TypeVar("T")
BATCH_ITEMS = 500
BATCH_CHARACTERS = 2_000_000
# By then the fault is in the whole file or the command, and each further line would only repeat it.
MAX_REFUSALS_IN_A_ROW = 100
_RECORD_PATH = re.compile(r"records\[(\d+)\][.: ]*")


def batches(items: Iterable[T], size: Callable[[T], int] = lambda item: 0) -> Iterator[list[T]]:
    """If the items end in an error, those that came before it are still handed over."""
    batch: list[T] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += size(item)
            if len(batch) == BATCH_ITEMS or total >= BATCH_CHARACTERS:
                yield batch
                batch, total = [], 0
    except MemseekError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


class Writer:
    def __init__(self, ingest: Callable[[list[Any]], dict[str, Any]], report: Report) -> None:
        self._ingest = ingest
        self._report = report
        self._refusals_in_a_row = 0

    def write(self, entries: Iterable[Entry]) -> None:
        for batch in batches(entries, lambda entry: len(repr(entry.value))):
            self._write_batch(batch)

    def _write_batch(self, batch: list[Entry]) -> None:
        try:
            result = self._ingest([entry.value for entry in batch])
        except MemseekError as error:
            if error.status_code not in (409, 422) or error.code in ("busy", "no_catalog"):
                raise
            if len(batch) == 1:
                self._refused(batch[0].place, error)
            else:
                self._write_batch(batch[: len(batch) // 2])
                self._write_batch(batch[len(batch) // 2 :])
            return
        self._refusals_in_a_row = 0
        self._report.written += len(result["inserted"])
        erased = sum("erased" in duplicate for duplicate in result["duplicates"])
        self._report.erased += erased
        self._report.unchanged += len(result["duplicates"]) - erased
        for path in result.get("cleaned", ()):
            _, index, field = _RECORD_PATH.split(path, maxsplit=1)
            self._report.warn(
                batch[int(index)].place, f"cleaned {field}: a NUL or a lone surrogate was replaced by U+FFFD"
            )

    def _refused(self, place: str, error: MemseekError) -> None:
        self._report.skip(place, _RECORD_PATH.sub("", error.detail, count=1), "refused")
        self._refusals_in_a_row += 1
        if self._refusals_in_a_row == MAX_REFUSALS_IN_A_ROW:
            raise MemseekError(
                "import_stopped",
                f"stopped at {place}, after {MAX_REFUSALS_IN_A_ROW} refusals in a row; mend them and try again",
            )
