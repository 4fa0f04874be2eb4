"""Gives a record's new version the vectors of the chunks that it shares with the one before."""

from collections.abc import Iterator
from typing import Any

from memseek.worker.embedding.chunks import CHUNK_CHARS, Span

# How far beyond the change in length a chunk is looked for. It keeps a long text that was rewritten whole from
# being read once for each of its chunks.
_REACH = 20_000


def copies(row: dict[str, Any]) -> Iterator[dict[str, int]]:
    """What `_reuse_vectors` takes, from a row of `_reusable_vectors`."""
    spans = [
        (start, start + length)
        for start, length in zip(row["starts"] or (), row["lengths"] or (), strict=True)
    ]
    old, new = row["earlier_text"], row["text"]
    if new is None:
        kept = {span: span[0] for span in spans}
    elif row["is_renamed"] and spans[0][0] == 0 and _differ_only_before(spans[0][1], old, new):
        shift = len(new) - len(old)
        kept = {(start and start + shift, end + shift): start for start, end in spans}
    else:
        kept = unchanged_spans(old, spans, new)
    for (start, end), earlier_start in kept.items():
        yield {"start": start, "length": end - start, "earlier_start": earlier_start}


def _differ_only_before(end: int, old: str, new: str) -> bool:
    return len(new) > len(old) - end and new.endswith(old[end:])


def unchanged_spans(old: str, spans: list[Span], new: str) -> dict[Span, int]:
    """Where the `spans` of `old` stand in `new`, none over another, each with its old start."""
    reach = abs(len(new) - len(old)) + _REACH
    found: dict[Span, int] = {}
    taken = bytearray(len(new))
    shift = 0
    # A longer span is a whole text, whose vector its writer supplied.
    for start, end in (span for span in spans if span[1] - span[0] <= CHUNK_CHARS):
        chunk, expected = old[start:end], max(0, start + shift)
        ahead = new.find(chunk, expected, expected + len(chunk) + reach)
        behind = (
            new.rfind(chunk, max(0, expected - reach), expected + len(chunk)) if ahead != expected else -1
        )
        for at in (ahead, behind):
            if at >= 0 and taken.find(1, at, at + len(chunk)) < 0:
                taken[at : at + len(chunk)] = b"\1" * len(chunk)
                found[at, at + len(chunk)] = start
                shift = at - start
                break
    # A short chunk is embedded again with a change that it touches, or each line added to a log would be a chunk.
    ends = {0, *(end for _, end in found)}
    starts = {len(new), *(start for start, _ in found)}
    return {
        (start, end): old_start
        for (start, end), old_start in found.items()
        if end - start >= CHUNK_CHARS // 2 or (start in ends and end in starts)
    }
