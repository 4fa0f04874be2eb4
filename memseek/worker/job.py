"""What a handler is given, and the ways it can end a job other than by returning."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from memseek.settings import Settings
from memseek.worker.connections import WorkspaceCalls


@dataclass(frozen=True)
class Job:
    """A claimed job. SQL that writes its results passes `id` and `token` to `_hold_job`."""

    workspace: WorkspaceCalls
    settings: Settings
    id: str
    token: str
    kind: str
    name: str
    entity: str
    reasons: list[str]
    attempts: int


@dataclass(frozen=True)
class Handler:
    """How jobs of one kind are done. Each kind has its own `concurrency`, so none waits for another."""

    kind: str
    run: Callable[[Job], Awaitable[None]]
    concurrency: int
    # Its own SQL ends the job, in the transaction that stores the result.
    ends_job: bool = False


class JobDeferredError(Exception):
    """Wait for `waiting_for` without using an attempt: for `seconds`, or else with a growing back-off.

    `detail` is shown by `status`, so it says what mends this, and holds no record text.
    """

    def __init__(self, waiting_for: str, detail: str, seconds: float | None = None) -> None:
        super().__init__(detail)
        self.waiting_for = waiting_for
        self.detail = detail
        self.seconds = seconds


class JobFailedError(Exception):
    """Use up an attempt, or with `final` all of them. `detail` holds no record text."""

    def __init__(self, kind: str, detail: str, *, final: bool = False) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.final = final
