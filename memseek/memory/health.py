"""Whether a `Memory` works, and getting its models ready."""

import platform
import sys
import time
from datetime import UTC, datetime

from memseek.database.release import RELEASE
from memseek.errors import MemseekError
from memseek.memory.session import Session
from memseek.sdk.operation import Json
from memseek.worker.embedding.model import embed
from memseek.worker.embedding.target import Target
from memseek.worker.job import JobDeferredError, JobFailedError
from memseek.worker.litellm_loader import load_litellm


class Health(Session):
    async def health_check(self, *, skip_embedding_test: bool = False) -> Json:
        """A part that fails is reported, not raised. `findings` are the rows of the `status` view."""
        store, started = self._store, time.monotonic()
        database: Json = {"status": "healthy"}
        embedding = None
        try:
            database["findings"] = (await store.one("api_status"))["status"]
            embedding = await self._embedding_health(database["findings"], test=not skip_embedding_test)
        except MemseekError as error:
            database = _unhealthy(error.detail)
        return {
            "status": (embedding or database)["status"],
            "version": RELEASE,
            "timestamp": datetime.now(UTC).isoformat(),
            "check_duration_ms": round((time.monotonic() - started) * 1000, 2),
            "components": {"database": database, "embedding": embedding},
            "system": {"python_version": sys.version, "platform": platform.platform()},
        }

    async def warmup(self) -> None:
        """Load the embedding model and the chat client now, so that the first search does not wait for them."""
        await self.health_check()
        if self.has_model and self._with_worker:
            await load_litellm()

    async def _embedding_health(self, findings: list[Json], *, test: bool) -> Json:
        if not self._with_worker:
            (worker,) = [finding for finding in findings if finding["topic"] == "worker"]
            return _unhealthy(worker["detail"]) if worker["state"] == "problem" else {"status": "healthy"}
        target = Target(**await self._store.one("_embedding_target"), settings=self._settings)
        about = {"model": target.model, "dimension": target.dimensions}
        try:
            self._background.raise_if_failed()
            if test and target.makes_vectors and (refusals := (await embed(target, ["health"]))[1]):
                return about | _unhealthy(f"{target.model} answers {refusals[0]}")
        except (MemseekError, JobDeferredError, JobFailedError) as error:
            return about | _unhealthy(error.detail)
        return about | {"status": "healthy"}


def _unhealthy(reason: str) -> Json:
    return {"status": "unhealthy", "error": reason}
