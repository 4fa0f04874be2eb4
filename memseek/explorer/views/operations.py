"""What waits, what failed, and what it all cost."""

import asyncio

from starlette.responses import Response

from memseek.errors import MemseekError
from memseek.explorer.visit import Visit
from memseek.sdk.operation import Json

_LISTED = 25


async def operations(visit: Visit) -> Response:
    if visit.is_post:
        job = visit.form.get("job")
        await (visit.call("retry_job", job_id=job) if job else visit.call("retry_dead_jobs"))
        return visit.go("/operations", **visit.query | {"done": "retried"})
    span, failed_before, before = (
        visit.number("days", 30),
        visit.number("failed_before"),
        visit.number("before"),
    )
    activity, status, failed, recent = await asyncio.gather(
        visit.call("activity", days=span),
        visit.call("status"),
        visit.call("runs", status="failed", limit=10, before_seq=failed_before),
        visit.call("runs", limit=10, before_seq=before),
    )
    return await visit.show(
        "operations",
        findings=status["status"],
        days=activity["days"],
        failed=failed,
        jobs={id_: await _job(visit, id_) for id_ in {run["job_id"] for run in failed["runs"]}},
        recent=recent,
    )


async def run(visit: Visit) -> Response:
    found = await visit.call(
        "run",
        id=visit.request.path_params["id"],
        output_offset=visit.number("offset", 0),
        output_limit=_LISTED,
    )
    visit.entity = found["run"]["entity"]
    inputs, start = found["run"]["input_ids"], visit.number("read", 0)
    return await visit.show(
        "run",
        **found,
        wrote=await visit.cards(record["id"] for record in found["outputs"]),
        read=await visit.cards(inputs[start : start + _LISTED]),
        next_read=start + _LISTED < len(inputs) and start + _LISTED,
        job=await _job(visit, found["run"]["job_id"]),
    )


async def _job(visit: Visit, job_id: str | None) -> Json | None:
    """A run outlives its job."""
    try:
        return await visit.call("job", job_id=job_id) if job_id else None
    except MemseekError as error:
        if error.code != "job_not_found":
            raise
        return None
