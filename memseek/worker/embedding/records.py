"""The `embed` job: vectors for the chunks of records."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from memseek.worker.embedding.chunks import CHUNK_CHARS, missing_spans
from memseek.worker.embedding.model import as_halfvecs, embed
from memseek.worker.embedding.reuse import copies
from memseek.worker.embedding.target import Target, read_target
from memseek.worker.job import Job, JobDeferredError, JobFailedError

_RECORDS_PER_STEP = 256
_CHUNKS_PER_STEP = 48
_TURN_SECONDS = 10


class _Chunk(NamedTuple):
    seq: int
    start: int
    text: str


async def in_steps(job: Job, step: Callable[[Target], Awaitable[bool]]) -> None:
    """Call `step` until it finds nothing to do. A long backlog yields to other workspaces now and then."""
    turn_ends = time.monotonic() + _TURN_SECONDS
    while (target := await read_target(job)).makes_vectors and await step(target):
        if time.monotonic() > turn_ends:
            await job.workspace.value("_continue_job", job.kind)
            return


def wait_for_erasure() -> JobDeferredError:
    return JobDeferredError("erasure", "Another transaction is erasing these records.")


async def embed_records(job: Job) -> None:
    if job.name:
        await _embed_record_set_aside(job)
    else:
        await in_steps(job, lambda target: _embed_next_records(job, target))


async def _embed_next_records(job: Job, target: Target) -> bool:
    has_reused = await _reuse_vectors(job, target)
    most_chars = target.step(_CHUNKS_PER_STEP) * CHUNK_CHARS
    rows = await job.workspace.rows("_texts_to_embed", target.step(_RECORDS_PER_STEP), most_chars)
    chunks: list[_Chunk] = []
    progress = {}
    for row in rows:
        pieces = _chunks(target, row, row["start"], is_end=row["is_end"])
        chunks += pieces
        done = max([row["start"], *row["ends"], *(piece.start + len(piece.text) for piece in pieces)])
        progress[row["seq"]] = {"done_chars": done, "finished": row["is_end"]}
    if rows:
        await _embed_and_store(job, target, chunks, progress)
    return bool(rows) or has_reused


async def _reuse_vectors(job: Job, target: Target) -> bool:
    rows = await job.workspace.rows("_reusable_vectors", _RECORDS_PER_STEP)
    chunks = [
        {"seq": row["seq"], "earlier_seq": row["earlier_seq"], **copy} for row in rows for copy in copies(row)
    ]
    seqs = [row["seq"] for row in rows]
    if rows and not await job.workspace.value(
        "_reuse_vectors", job.id, job.token, target.space_id, seqs, {"chunks": chunks}
    ):
        raise wait_for_erasure()
    return bool(rows)


async def _embed_record_set_aside(job: Job) -> None:
    target = await read_target(job)
    for row in await job.workspace.rows("_text_set_aside", job.name):
        missing = _chunks(target, row, 0, is_end=True)
        statuses = await _embed_and_store(
            job, target, missing, {row["seq"]: {"done_chars": 0, "finished": True}}
        )
        if not statuses:
            return
        what = f"{target.model} answers {max(statuses)} to {len(statuses)} chunk(s) of record {job.name}"
        if 500 in statuses:
            raise JobDeferredError("embedding_unavailable", f"{what}, and will be asked again.")
        raise JobFailedError("embedding_refused", f"{what}. It is still found by its words.", final=True)


def _chunks(target: Target, row: dict[str, Any], offset: int, *, is_end: bool) -> list[_Chunk]:
    """Those that have no vector yet, in a text that starts at `offset` of its record."""
    text = row["text"]
    covered = [(start - offset, end - offset) for start, end in zip(row["starts"], row["ends"], strict=True)]
    spans = missing_spans(text, min(CHUNK_CHARS, target.max_text_chars), covered, is_end=is_end)
    return [_Chunk(row["seq"], offset + start, text[start:end]) for start, end in spans]


async def _embed_and_store(
    job: Job, target: Target, chunks: list[_Chunk], progress: dict[int, dict[str, Any]]
) -> list[int]:
    """Returns the status of each chunk that the model refused."""
    readable = {chunk: target.encoded_data.sub(" ", chunk.text) for chunk in chunks}
    chunks = [chunk for chunk in chunks if readable[chunk].strip()]
    # Versions that wait together often have the same text.
    places = {text: at for at, text in enumerate(dict.fromkeys(readable[chunk] for chunk in chunks))}
    vectors, refusals = await embed(target, [target.passage_prefix + text for text in places])
    refused = {chunk.seq for chunk in chunks if places[readable[chunk]] in refusals}
    moved = await job.workspace.value(
        "_store_vectors",
        job.id,
        job.token,
        target.space_id,
        {"records": [{"seq": seq, "refused": seq in refused, **entry} for seq, entry in progress.items()]},
        [chunk.seq for chunk in chunks],
        [chunk.start for chunk in chunks],
        [len(chunk.text) for chunk in chunks],
        as_halfvecs(vectors[[places[readable[chunk]] for chunk in chunks]]),
    )
    if not moved:
        raise wait_for_erasure()
    return list(refusals.values())
