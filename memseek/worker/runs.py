"""Jobs that need a chat model. The database says what to ask, and judges each reply."""

from typing import Any

from psycopg import DataError, IntegrityError
from psycopg.errors import LockNotAvailable
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from memseek.sdk.cleaning import storable
from memseek.sdk.operation import Json
from memseek.settings import Settings
from memseek.worker.chat import ask_model
from memseek.worker.job import Handler, Job
from memseek.worker.logs import describe


def run_handlers(settings: Settings) -> list[Handler]:
    """A lane for each kind, so that a question never queues behind a backlog of derivations."""
    return [
        Handler(kind, carry_out_run, settings.model_concurrency, ends_job=True)
        for kind in ("derive", "annotate", "request")
    ]


async def carry_out_run(job: Job) -> None:
    request = await job.workspace.value("_start_run", job.id, job.token)
    while request:
        reply, words = await ask_model(request, job.settings)
        reply = storable(reply)
        try:
            following = await _hand_in(job, request, reply)
        except (DataError, IntegrityError) as error:
            # As a failure of the job, the same batch would meet it again and again, and hold up all later ones.
            unreadable = {"unreadable": f"it holds a value that cannot be stored ({describe(error)})"}
            following = await _hand_in(
                job, request, {k: v for k, v in reply.items() if k != "output"} | unreadable
            )
        if following and "correction" in following:
            exchange = [
                {"role": "assistant", "content": words.encode(errors="replace").decode() or "(nothing)"},
                {"role": "user", "content": following["correction"]},
            ]
            following = request | following | {"messages": request["messages"] + exchange}
        request = following


# The reply has been paid for, so it is worth waiting for a writer that holds the entity.
@retry(retry=retry_if_exception_type(LockNotAvailable), stop=stop_after_attempt(10), reraise=True)
async def _hand_in(job: Job, request: Json, reply: Json) -> Any:
    return await job.workspace.value(
        "_continue_run", job.id, job.token, request["run_id"], request["call"], reply
    )
