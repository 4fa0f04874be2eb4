"""Memory for AI agents that lives inside PostgreSQL."""

from typing import TYPE_CHECKING, Any

from memseek.errors import MemseekError

if TYPE_CHECKING:
    from memseek.memory import Memory

__all__ = ["Memory", "MemseekError"]


def __getattr__(name: str) -> Any:
    # On first use, so that the SDK and the command line do not pay for loading the worker.
    if name == "Memory":
        from memseek.memory import Memory

        return Memory
    raise AttributeError(f"module 'memseek' has no attribute {name!r}")
