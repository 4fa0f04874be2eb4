"""The base of the client's groups of methods."""

from typing import Any, Protocol

from memseek.sdk.operation import Json


class Caller(Protocol):
    async def call(self, operation: str, /, **request: Any) -> Json: ...


class Calls:
    """A group of a client's methods."""

    def __init__(self, client: Caller) -> None:
        self._client = client
