"""Facts with lineage, task memory and long documents: thin calls of the task_memory catalog's functions."""

from memseek.memory.errors import (
    DatabaseConnectionError,
    DuplicateMemoryError,
    EventNotFoundError,
    MemoryNotFoundError,
    TaskFinishedError,
    TaskNotFoundError,
    ValidationError,
)
from memseek.memory.events import Events
from memseek.memory.facts import Facts
from memseek.memory.health import Health
from memseek.memory.long_input import LongInput
from memseek.memory.policy import MemoryPolicy, SlotRule, TypeRule
from memseek.memory.reading import Reading
from memseek.memory.relations import Relations
from memseek.memory.tasks import Tasks

__all__ = [
    "DatabaseConnectionError",
    "DuplicateMemoryError",
    "EventNotFoundError",
    "Memory",
    "MemoryNotFoundError",
    "MemoryPolicy",
    "SlotRule",
    "TaskFinishedError",
    "TaskNotFoundError",
    "TypeRule",
    "ValidationError",
]


class Memory(Facts, Reading, Relations, Tasks, Events, LongInput, Health):
    """An agent's memory. Use it with `async with`, or between `connect()` and `close()`."""
