"""Memory for AI agents that lives inside PostgreSQL."""

from typing import TYPE_CHECKING, Any

from memseek.errors import MemseekError

if TYPE_CHECKING:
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
]


def __getattr__(name: str) -> Any:
    # On first use, so that the SDK and the command line do not pay for loading the worker.
    if name in __all__:
        from memseek import memory

        return getattr(memory, name)
    raise AttributeError(f"module 'memseek' has no attribute {name!r}")
