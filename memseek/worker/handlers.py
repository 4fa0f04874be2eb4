"""Every kind of job that the worker does."""

from collections.abc import Collection
from functools import partial

from memseek.settings import Settings
from memseek.worker.embedding.records import embed_records
from memseek.worker.embedding.words import embed_words
from memseek.worker.indexes import build_indexes
from memseek.worker.job import Handler
from memseek.worker.runs import run_handlers
from memseek.worker.tables import catch_up


def handlers_for(settings: Settings, kinds: Collection[str] | None = None) -> list[Handler]:
    """With no `kinds`, all of them."""
    handlers = [
        Handler("embed", embed_records, concurrency=4),
        Handler("embed_words", embed_words, concurrency=2),
        Handler("follow", catch_up, concurrency=1),
        Handler("vector_index", partial(build_indexes, "_vector_index_statements"), concurrency=1),
        Handler("field_index", partial(build_indexes, "_field_index_statements"), concurrency=1),
        *run_handlers(settings),
    ]
    return [handler for handler in handlers if kinds is None or handler.kind in kinds]
