"""Memory for AI agents that lives inside PostgreSQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memseek.errors import MemseekError

if TYPE_CHECKING:
    from memseek.connecting import connect, connect_async
    from memseek.memory import (
        DuplicateMemoryError,
        Memory,
        MemoryNotFoundError,
        TaskFinishedError,
        TaskNotFoundError,
        ValidationError,
    )

__all__ = [
    "DuplicateMemoryError",
    "Memory",
    "MemoryNotFoundError",
    "MemseekError",
    "TaskFinishedError",
    "TaskNotFoundError",
    "ValidationError",
    "connect",
    "connect_async",
]


def __getattr__(name: str) -> Any:
    # On first use, so that the SDK and the command line do not pay for loading the worker.
    if name in __all__:
        return getattr(
            import_module("memseek.connecting" if name.startswith("connect") else "memseek.memory"), name
        )
    raise AttributeError(f"module 'memseek' has no attribute {name!r}")
