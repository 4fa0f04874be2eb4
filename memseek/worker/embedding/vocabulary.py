"""The general vocabulary: common words, so that a query can use words that no record holds."""

import asyncio
import functools
import hashlib
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from memseek.catalog.models.providers import Embedding
from memseek.threads import in_daemon_thread
from memseek.worker.embedding.local import model_file
from memseek.worker.embedding.model import embed_query_words
from memseek.worker.embedding.target import Target, Vectors
from memseek.worker.job import JobDeferredError
from memseek.worker.logs import describe

_DEFAULT = Embedding()


def vocabulary_size(target: Target, wanted: int) -> int:
    """A model wider than the default gets fewer words, in the same room."""
    return wanted * _DEFAULT.dimensions // max(target.dimensions, _DEFAULT.dimensions)


@functools.cache
def _read_words() -> list[str]:
    # The default model's tokenizer lists English words whole, commonest first.
    tokenizer = json.loads(Path(model_file(_DEFAULT.model, "tokenizer.json")).read_bytes())
    return [
        word for word in tokenizer["model"]["vocab"] if word.isascii() and word.isalpha() and len(word) > 1
    ]


async def common_words() -> list[str]:
    try:
        return await asyncio.wrap_future(in_daemon_thread(_read_words))
    except Exception as error:
        raise JobDeferredError(
            "vocabulary",
            f"The list of common words could not be fetched from Hugging Face: {describe(error)}. "
            "To do without it, set MEMSEEK_VOCABULARY_SIZE=0 and restart the worker.",
        ) from error


async def common_word_vectors(target: Target, words: Sequence[str]) -> Vectors:
    """Kept on disk, so that only a model's first workspace pays for them. Users' words never come here."""
    identity = json.dumps([target.space_name, target.declared_provider, words])
    path = user_cache_path("memseek") / "vocabulary" / f"{hashlib.sha256(identity.encode()).hexdigest()}.npy"
    with suppress(OSError, ValueError, EOFError):
        cached: Vectors = np.load(path).astype(np.float32)
        return cached
    vectors, refusals = await embed_query_words(target, words)
    if not refusals:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{secrets.token_hex(8)}.npy")
            np.save(draft, vectors.astype(np.float16))
            draft.replace(path)
    return vectors
