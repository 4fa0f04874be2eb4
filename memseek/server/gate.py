"""From a request's key to a client that can do only what that key may, for only so long."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.datastructures import Headers

from memseek.errors import MemseekError
from memseek.sdk.http import ENTITIES_HEADER, WORKSPACE_HEADER
from memseek.sdk.operation import Json, Operation
from memseek.sdk.postgres import Database, PostgresTransport
from memseek.server.keys import key_hash
from memseek.server.metrics import RequestMetrics
from memseek.server.shares import Share
from memseek.settings import Settings
from memseek.worker.logs import describe

_logger = logging.getLogger("memseek.server")
_HEALTH_SECONDS = 2
# An answer waits for a model and a publish for locks, each under a limit of its own.
_SELF_LIMITED = ("answer", "publish")


class Gate:
    def __init__(self, url: str, settings: Settings) -> None:
        self._database = Database(url, settings.read_database_url)
        # A pool of its own on the primary: a revocation waits for no replica, and /health for no slow query.
        self._control = Database(url)
        self._settings = settings
        self._metrics: dict[str, RequestMetrics] = defaultdict(RequestMetrics)
        self._shares: dict[str, Share] = defaultdict(Share)

    async def admit(self, headers: Headers) -> "KeyedTransport":
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise MemseekError("unauthorized", "send the header `Authorization: Bearer KEY`", 401)
        asked = [
            unquote(name.strip()) for line in headers.getlist(ENTITIES_HEADER) for name in line.split(",")
        ]
        access = await self._control.value(
            "select memseek._key_access(%s, %s)", [key_hash(key.strip()), asked or None], writes=False
        )
        if access is None:
            detail = "the key is unknown, revoked or expired; `memseek key create` makes a new one"
            raise MemseekError("unauthorized", detail, 401)
        workspace = access["workspace"]
        if headers.get(WORKSPACE_HEADER, workspace) != workspace:
            raise MemseekError("forbidden", f"this key opens the workspace {workspace}, and no other", 403)
        return self.transport(access)

    async def open_session(self, key_or_link: str) -> str | None:
        """The new session's token, or None if the secret opens nothing."""
        token = secrets.token_urlsafe()
        hashes = [key_hash(key_or_link), key_hash(token)]
        opened = await self._control.value("select memseek._open_session(%s, %s)", hashes, writes=True)
        return token if opened else None

    async def session_access(self, token: str) -> Json | None:
        query = "select memseek._session_access(%s)"
        access: Json | None = await self._control.value(query, [key_hash(token)], writes=False)
        return access

    async def close_session(self, token: str) -> None:
        await self._control.value("select memseek._close_session(%s)", [key_hash(token)], writes=True)

    def transport(self, access: Json) -> "KeyedTransport":
        workspace = access["workspace"]
        return KeyedTransport(
            PostgresTransport(
                self._database,
                workspace,
                trusted=self._settings.trust_http_catalogs,
                entities=access["entities"],
            ),
            access["read_only"],
            self._settings.request_seconds,
            self._shares[workspace],
            self._metrics[workspace],
        )

    async def health(self) -> Json:
        try:
            async with asyncio.timeout(_HEALTH_SECONDS):
                workers = await self._control.value("select count(*) from memseek.live_workers", writes=False)
        except (MemseekError, TimeoutError):
            return {"ok": False, "db": False, "worker": "unknown"}
        return {"ok": True, "db": True, "worker": "ok" if workers else "stalled"}

    async def close(self) -> None:
        await self._database.close()
        await self._control.close()


@dataclass(frozen=True)
class KeyedTransport:
    workspace: PostgresTransport
    read_only: bool
    seconds: float
    share: Share
    metrics: RequestMetrics

    async def call(self, operation: Operation, arguments: Json) -> Json:
        started, status = time.perf_counter(), operation.status
        try:
            return await self._call_within_limits(operation, arguments)
        except MemseekError as error:
            status = error.status_code
            raise
        finally:
            elapsed = time.perf_counter() - started
            self.metrics.observe(operation.name, status, elapsed)
            fields = {"operation": operation.name, "status": status, "ms": round(elapsed * 1000, 1)}
            _logger.debug("request", extra={"fields": fields})

    async def close(self) -> None:
        """The connections are the server's, and outlive this."""

    async def _call_within_limits(self, operation: Operation, arguments: Json) -> Json:
        # Asking queues a job, but changes the memory only if the answer is saved.
        changes_memory = arguments.get("save") if operation.name == "answer" else operation.writes
        if self.read_only and changes_memory:
            raise MemseekError("read_only", f"this key is read-only, and {operation.name} writes", 403)
        try:
            if operation.name in _SELF_LIMITED:
                return await self.workspace.call(operation, arguments)
            # psycopg cancels the statement with the task. statement_timeout would not pass through PgBouncer.
            async with asyncio.timeout(self.seconds), self.share.turn(operation, arguments):
                return await self.workspace.call(operation, arguments)
        except TimeoutError:
            detail = f"cancelled after {self.seconds:g} s, the server's MEMSEEK_REQUEST_SECONDS"
            raise MemseekError("timeout", detail, 504) from None
        except MemseekError:
            raise
        except Exception as error:
            _logger.error("failed", extra={"fields": {"operation": operation.name, "error": describe(error)}})
            raise MemseekError("internal_error", "the server failed; its log has the cause", 500) from error
