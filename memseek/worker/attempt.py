"""One attempt at a job: run its handler, and tell the queue how that ended."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import timedelta

import psycopg

from memseek.worker.connections import is_passing
from memseek.worker.job import Handler, Job, JobDeferredError, JobFailedError
from memseek.worker.logs import describe, log


async def attempt(handler: Handler, job: Job) -> bool:
    """Returns whether the handler ran to its end."""
    started = time.monotonic()

    def report(level: int, event: str, **fields: object) -> None:
        ms = round((time.monotonic() - started) * 1000)
        log(
            level,
            event,
            workspace=job.workspace.name,
            job=job.id,
            kind=job.kind,
            name=job.name,
            ms=ms,
            **fields,
        )

    try:
        try:
            await _run(handler, job)
        except JobDeferredError as wait:
            delay = None if wait.seconds is None else timedelta(seconds=wait.seconds)
            await job.workspace.value("_defer_job", job.id, job.token, wait.waiting_for, wait.detail, delay)
            report(logging.INFO, "job_deferred", waiting_for=wait.waiting_for, detail=wait.detail)
            return False
        except JobFailedError as failure:
            await job.workspace.value(
                "_fail_job", job.id, job.token, failure.kind, failure.detail, failure.final
            )
            report(logging.WARNING, "job_failed", error_kind=failure.kind, detail=failure.detail)
            return False
        if not handler.ends_job:
            await job.workspace.value("_finish_job", job.id, job.token)
    except psycopg.Error as error:
        # The lease runs out, and the job is taken again.
        report(logging.WARNING, "job_unsettled", error=describe(error))
        return False
    except asyncio.CancelledError:
        # Hand the job back, so that the next worker need not wait for the lease.
        with suppress(psycopg.Error, TimeoutError):
            async with asyncio.timeout(1):
                await job.workspace.value("_defer_job", job.id, job.token, None, None, timedelta())
        report(logging.INFO, "job_released")
        raise
    report(logging.INFO, "job_ran")
    return True


async def _run(handler: Handler, job: Job) -> None:
    try:
        await handler.run(job)
    except (JobDeferredError, JobFailedError):
        raise
    except Exception as error:
        if is_passing(error) or isinstance(error, psycopg.errors.LockNotAvailable):
            raise JobDeferredError(
                "database", f"The database was busy or away ({describe(error)})."
            ) from error
        if isinstance(error, psycopg.Error) and error.diag.constraint_name == "lease_lost":
            raise JobFailedError(
                "lease_lost", "The job was taken over by another worker, or erased."
            ) from error
        raise JobFailedError("internal_error", describe(error)) from error
