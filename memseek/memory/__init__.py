"""Facts with lineage, task memory and long documents: thin calls of the task_memory catalog's functions."""

from memseek.memory.errors import (
    DuplicateMemoryError,
    MemoryNotFoundError,
    TaskFinishedError,
    TaskNotFoundError,
    ValidationError,
)
from memseek.memory.facts import Facts
from memseek.memory.long_input import LongInput
from memseek.memory.reading import Reading
from memseek.memory.relations import Relations
from memseek.memory.tasks import Tasks

__all__ = [
    "DuplicateMemoryError",
    "Memory",
    "MemoryNotFoundError",
    "TaskFinishedError",
    "TaskNotFoundError",
    "ValidationError",
]


class Memory(Facts, Reading, Relations, Tasks, LongInput):
    """An agent's memory. Use it with `async with`, or between `connect()` and `close()`."""
