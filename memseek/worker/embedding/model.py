"""Texts to unit vectors, by whichever model the catalog names."""

from collections.abc import Sequence

import numpy as np
from pgvector import HalfVector

from memseek.worker.embedding.hosted import embed_by_provider
from memseek.worker.embedding.local import embed_locally
from memseek.worker.embedding.target import Target, Vectors
from memseek.worker.job import JobDeferredError


async def embed(target: Target, texts: Sequence[str]) -> tuple[Vectors, dict[int, int]]:
    """The vectors, and the HTTP status of each text that was refused, by position. Its vector is zero."""
    vectors = np.zeros((len(texts), target.dimensions), np.float32)
    refusals: dict[int, int] = {}
    if not texts:
        return vectors, refusals
    outcomes = (
        list(await embed_locally(target, texts))
        if target.is_local
        else await embed_by_provider(target, texts)
    )
    for position, outcome in enumerate(outcomes):
        if isinstance(outcome, int):
            refusals[position] = outcome
        elif len(outcome) == target.dimensions:
            vectors[position] = outcome
        else:
            raise JobDeferredError(
                "embedding_dimensions",
                f"{target.model} makes vectors of {len(outcome)} dimensions, and the catalog says "
                f"{target.dimensions}. Correct `embedding.dimensions` and publish again.",
                seconds=3600,
            )
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    refusals.update(dict.fromkeys(np.flatnonzero(~np.isfinite(lengths)).tolist(), 422))
    usable = np.isfinite(lengths) & (lengths > 0)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=usable), refusals


async def embed_query_words(target: Target, words: Sequence[str]) -> tuple[Vectors, dict[int, int]]:
    """Search makes a query's vector from those of its words, so a word is embedded as a query."""
    return await embed(target, [target.query_prefix + word for word in words])


def as_halfvecs(vectors: Vectors) -> list[HalfVector]:
    return [HalfVector(vector) for vector in vectors]
