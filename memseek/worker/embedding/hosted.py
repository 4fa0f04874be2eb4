"""Embedding through litellm, telling a text that the provider refuses from a provider that is down."""

from collections.abc import Sequence

from memseek.worker.embedding.target import Target
from memseek.worker.job import JobDeferredError
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.providers import litellm_arguments

_TIMEOUT_SECONDS = 60
# What a provider may answer because of one text, or of a request's size.
_STATUSES_OF_BAD_INPUT = {400, 413, 422, 500}

# A text's vector, or the HTTP status with which it was refused.
Outcome = list[float] | int


class _RefusedError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


async def embed_by_provider(target: Target, texts: Sequence[str]) -> list[Outcome]:
    calls = _Calls(target)
    batches = (texts[i : i + target.batch] for i in range(0, len(texts), target.batch))
    return [outcome for batch in batches for outcome in await calls.embed(batch)]


class _Calls:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._arguments = litellm_arguments(target.provider, target.model, target.declared_provider)

    async def embed(self, texts: Sequence[str]) -> list[Outcome]:
        """A refused request is halved until it fits, or is one text."""
        try:
            return list(await self._request(texts))
        except _RefusedError as refusal:
            if len(texts) == 1 or refusal.status == 500:
                await self._check_provider()
            if len(texts) == 1:
                return [refusal.status]
        middle = len(texts) // 2
        return await self.embed(texts[:middle]) + await self.embed(texts[middle:])

    async def _check_provider(self) -> None:
        try:
            await self._request(["hello"])
        except _RefusedError as refusal:
            raise self._unavailable(refusal.status) from refusal

    async def _request(self, texts: Sequence[str]) -> list[list[float]]:
        litellm = await load_litellm()
        try:
            reply = await litellm.aembedding(
                input=list(texts),
                timeout=_TIMEOUT_SECONDS,
                # The queue does the retrying, but litellm reads 0 as 2.
                max_retries=1,
                **self._arguments,
                **self._fields(),
            )
        except Exception as error:
            status = getattr(error, "status_code", None)
            if status in _STATUSES_OF_BAD_INPUT:
                raise _RefusedError(status) from error
            raise self._unavailable(status) from error
        vectors = [item["embedding"] for item in sorted(reply.data, key=lambda item: item["index"])]
        if len(vectors) != len(texts):
            raise _RefusedError(500)
        return vectors

    def _fields(self) -> dict[str, object]:
        # As litellm's own arguments, a catalog's `params` could redirect the call and its key.
        return {"extra_body": self._target.params} if self._target.params else {}

    def _unavailable(self, status: int | None) -> JobDeferredError:
        name = f"{self._target.provider}:{self._target.model}"
        if status == 429:
            return JobDeferredError(
                "rate_limit", f"{name} is limiting requests (429). Work resumes by itself."
            )
        if status in (401, 403):
            return JobDeferredError(
                "no_api_key", f"{name} has no valid key ({status}). Set one and restart the worker."
            )
        return JobDeferredError(
            "embedding_unavailable",
            f"{name} is failing ({status or 'no answer'}). Work resumes when it is back; if it never worked, "
            "check its key, and `embedding` and `providers` in the catalog.",
        )
