"""The errors of `Memory` that callers catch by name. Each is a MemseekError."""

from memseek.errors import MemseekError


class MemoryNotFoundError(MemseekError):
    """No memory has this id in the caller's scope."""


class DuplicateMemoryError(MemseekError):
    """Another current memory of this scope already has these words."""


class TaskNotFoundError(MemseekError):
    """No task has this id in the caller's scope."""


class TaskFinishedError(MemseekError):
    """The task has completed, failed or been cancelled, and its status cannot change."""


class EventNotFoundError(MemseekError):
    """No event has this id in the caller's scope."""


class DatabaseConnectionError(MemseekError):
    """The database cannot be reached."""


class ValidationError(MemseekError, ValueError):
    """An argument is blank, out of range or of the wrong kind."""


_BY_CODE = {
    "memory_not_found": MemoryNotFoundError,
    "duplicate_memory": DuplicateMemoryError,
    "task_not_found": TaskNotFoundError,
    "task_finished": TaskFinishedError,
    "event_not_found": EventNotFoundError,
    "database_unavailable": DatabaseConnectionError,
}


def named(error: MemseekError) -> MemseekError:
    kind = _BY_CODE.get(error.code, ValidationError if error.status_code == 422 else MemseekError)
    return kind(error.code, error.detail, error.status_code)
