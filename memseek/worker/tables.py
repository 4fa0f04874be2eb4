"""The `follow` job: rows of the application's tables that their triggers did not take."""

from psycopg import errors

from memseek.worker.job import Job, JobDeferredError


async def catch_up(job: Job) -> None:
    try:
        while await job.workspace.value("_catch_up"):
            pass
    except errors.LockNotAvailable:
        raise JobDeferredError("table", "A followed table is locked.") from None
    if await job.workspace.value("_rows_are_waiting"):
        raise JobDeferredError("table", "Another transaction is in the way of some rows.")
