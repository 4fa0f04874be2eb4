"""Embedding through litellm, telling a text that the provider refuses from a provider that is down."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memseek.worker import faults
from memseek.worker.embedding.target import Target
from memseek.worker.job import JobDeferredError
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import catalog_arguments, with_access

_TIMEOUT_SECONDS = 60
# What a provider may answer because of one text, or of a request's size.
_STATUSES_OF_BAD_INPUT = {400, 413, 422, 500}

# A text's vector, or the HTTP status with which it was refused.
Outcome = list[float] | int

# The models, by name and address, that were seen to need `dimensions`. Those of one size often refuse it.
_shortened: set[tuple[str, str | None]] = set()


class _RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


async def embed_by_provider(target: Target, texts: Sequence[str]) -> list[Outcome]:
    calls = _Calls(target)
    batches = (texts[i : i + target.batch] for i in range(0, len(texts), target.batch))
    return [outcome for batch in batches for outcome in await calls.embed(batch)]


class _Calls:
    def __init__(self, target: Target) -> None:
        self._target = target
        named = catalog_arguments(
            target.provider, target.model, target.declared_provider or {}, target.settings
        )
        self._provider = named["model"].partition("/")[0]
        self._arguments = with_access(named, self._provider, target.settings)

    async def embed(self, texts: Sequence[str]) -> list[Outcome]:
        """A refused request is halved until it fits, or is one text."""
        try:
            return list(await self._request_at_size(texts))
        except _RefusedError as refusal:
            if len(texts) == 1 or refusal.status == 500:
                await self._check_provider()
            if len(texts) == 1:
                return [refusal.status]
        middle = len(texts) // 2
        return await self.embed(texts[:middle]) + await self.embed(texts[middle:])

    async def _check_provider(self) -> None:
        try:
            await self._request_at_size(["hello"])
        except _RefusedError as refusal:
            raise self._unavailable(f"{refusal.status}: {refusal.reason}") from refusal

    async def _request_at_size(self, texts: Sequence[str]) -> list[list[float]]:
        identity = self._arguments["model"], self._arguments.get("api_base")
        sized = identity in _shortened or "text-embedding-3" in self._target.model
        vectors = await self._request(texts, sized=sized)
        if not sized and len(vectors[0]) != self._target.dimensions:
            with suppress(_RefusedError):
                vectors = await self._request(texts, sized=True)
                _shortened.add(identity)
        return vectors

    async def _request(self, texts: Sequence[str], *, sized: bool) -> list[list[float]]:
        litellm = await load_litellm()
        try:
            reply = await litellm.aembedding(
                input=list(texts),
                timeout=_TIMEOUT_SECONDS,
                # The queue does the retrying, but litellm reads 0 as 2.
                max_retries=1,
                **self._arguments,
                **self._fields(sized=sized),
            )
        except Exception as error:
            status = faults.status_of(error)
            if status in _STATUSES_OF_BAD_INPUT:
                raise _RefusedError(status, faults.reason_of(error, self._arguments)) from error
            raise self._waiting(status, error) from error
        vectors = [item["embedding"] for item in sorted(reply.data, key=lambda item: item["index"])]
        if len(vectors) != len(texts):
            raise _RefusedError(500, "vectors are missing from its reply")
        if not all(vector and isinstance(vector, list) for vector in vectors):
            raise _RefusedError(422, "its reply holds no vector")
        return vectors

    def _fields(self, *, sized: bool) -> dict[str, Any]:
        size = {"dimensions": self._target.dimensions} if sized else {}
        if self._provider == "openai":
            # As an argument, litellm lets it through only for the models that it knows.
            return {"extra_body": size | self._target.params} if size or self._target.params else {}
        # As litellm's own arguments, a catalog's `params` could redirect the call and its key.
        return size | ({"extra_body": self._target.params} if self._target.params else {})

    def _waiting(self, status: int, error: Exception) -> JobDeferredError:
        name = f"{self._target.provider}:{self._target.model}"
        if status == 429:
            state = (
                "is out of quota (insufficient_quota)"
                if faults.is_out_of_quota(error)
                else "is limiting requests"
            )
            return JobDeferredError("rate_limit", f"{name} answers 429: it {state}. Work resumes by itself.")
        if status in (401, 403):
            return JobDeferredError(
                "no_api_key", f"{name} has no valid key ({status}). Set one and restart the worker."
            )
        return self._unavailable(str(status))

    def _unavailable(self, reason: str) -> JobDeferredError:
        return JobDeferredError(
            "embedding_unavailable",
            f"{self._target.provider}:{self._target.model} is failing ({reason}). Work resumes when it is back; if "
            "it never worked, check its key, and `embedding` and `providers` in the catalog.",
        )
