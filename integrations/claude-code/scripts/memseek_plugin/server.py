"""Requests to the Memseek server. Redirects are not followed, so the key goes nowhere else."""

from __future__ import annotations

import http.client
import json
import threading
import time
from typing import Any
from urllib.parse import urlsplit

from memseek_plugin.settings import setting


class ServerError(Exception):
    """A request that did not succeed. `status` is None when the server gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Server:
    def __init__(self, timeout: float) -> None:
        self.url = setting("MEMSEEK_URL", "http://127.0.0.1:8000").rstrip("/")
        self.key = setting("MEMSEEK_API_KEY")
        self.timeout = timeout

    def request(self, path: str, body: Any = None, deadline: float | None = None) -> Any:
        """GET, or POST when there is a body. `deadline` is a time on the monotonic clock."""
        outcome: list[Any] = []

        def attempt() -> None:
            try:
                outcome.append(self._exchange(path, body))
            except (OSError, ValueError, http.client.HTTPException) as error:
                outcome.append(ServerError(f"no answer from {self.url}: {error}"))
            except ServerError as error:
                outcome.append(error)

        # A socket's timeout covers neither name lookup nor a reply that trickles in.
        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(deadline - time.monotonic() if deadline else self.timeout)
        if not outcome:
            raise ServerError(f"no answer from {self.url} within {self.timeout:g} s")
        if isinstance(outcome[0], ServerError):
            raise outcome[0]
        return outcome[0]

    def _exchange(self, path: str, body: Any) -> Any:
        url = urlsplit(self.url)
        kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
        if url.scheme not in kinds:
            raise ServerError("MEMSEEK_URL must start with http:// or https://")
        if not (self.key and self.key.isprintable()):
            raise ServerError("MEMSEEK_API_KEY must hold a key, on one line")
        connection = kinds[url.scheme](url.netloc, timeout=self.timeout)
        try:
            connection.request(
                "GET" if body is None else "POST",
                url.path + path,
                None if body is None else json.dumps(body).encode(),
                {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"},
            )
            response = connection.getresponse()
            reply = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            said = reply[:300].decode(errors="replace")
            raise ServerError(f"{self.url} answered {response.status}: {said}", response.status)
        return json.loads(reply)
