"""What agent_memory.py and gbrain_showcase.py share: a workspace with a worker, and waiting for that worker."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memseek.cli.common import one_line, say
from memseek.local import database_url
from memseek.sdk import MemseekError, SyncMemseekClient
from memseek.settings import Settings

Json = dict[str, Any]
LONG_WAITS = ("no_api_key", "budget", "model_unavailable")


@contextmanager
def open_memory(catalog: str) -> Iterator[SyncMemseekClient]:
    """With MEMSEEK_API_KEY, that server's workspace. Otherwise one of the example's own, and a worker for it."""
    settings = Settings()
    try:
        if settings.api_key:
            with SyncMemseekClient(settings.url or "http://127.0.0.1:8000", settings.api_key) as client:
                _publish_unless_in_use(client, catalog)
                yield client
        else:
            url, workspace = database_url(), f"example_{catalog}"
            with SyncMemseekClient(url, workspace=workspace) as client:
                client.catalog.publish(directory=catalog)
                say(f"Published {catalog} in workspace {workspace}.")
                with _worker(workspace):
                    yield client
    except MemseekError as error:
        sys.exit(f"error: {error.detail}")


def _publish_unless_in_use(client: SyncMemseekClient, catalog: str) -> None:
    if not client.entities(limit=1)["entities"]:
        client.catalog.publish(directory=catalog)
    elif (published := client.catalog.retrieve()["package"]["name"]) != catalog:
        sys.exit(
            f"This key's workspace holds {published} records. Unset MEMSEEK_API_KEY to use a new workspace."
        )


@contextmanager
def _worker(workspace: str) -> Iterator[None]:
    command = [sys.executable, "-m", "memseek", "worker", "--workspace", workspace]
    quiet = {"MEMSEEK_LOG_LEVEL": "error", **os.environ}
    with subprocess.Popen(command, env=quiet, stdin=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            worker.terminate()


def let_it_think(client: SyncMemseekClient, entity: str, seconds: float = 180) -> None:
    """Report each run as it lands, until the entity's derivations have caught up or cannot go on."""
    deadline = time.monotonic() + seconds
    reported = {run["id"] for run in client.runs(entity=entity)["runs"]}
    while time.monotonic() < deadline:
        # Nothing more will be said, so nothing need wait for a pause.
        client.call("hurry", entity=entity)
        freshness = client.document(entity=entity)["freshness"]
        for run in reversed(client.runs(entity=entity)["runs"]):
            if run["status"] == "ok" and run["id"] not in reported:
                reported.add(run["id"])
                say(f"  {run['processor']} wrote {run['output_count']} cited record(s)")
        if any(entry["waiting_for"] == "no_model" for entry in freshness):
            say("  No model is set, so what needs one waits. Set MEMSEEK_MODEL to see it.")
            return
        if all(entry["job"] in (None, "dead") or entry["waiting_for"] in LONG_WAITS for entry in freshness):
            break
        time.sleep(0.2)
    for entry in freshness:
        if entry["job"]:
            reason = entry["waiting_for"] or entry["error_kind"] or "no worker finished it"
            say(f"  {entry['derivation']} is behind ({reason}); `memseek status` says more.")


def current_records(client: SyncMemseekClient, entity: str, collection: str) -> list[Json]:
    listed = client.timeline(entity=entity, collections=collection)["records"]
    records = (client.record(row["id"]) for row in reversed(listed))
    return [record for record in records if record["is_current"]]


def short_ids(ids: list[str]) -> str:
    return "[" + ", ".join(f"{id_[:4]}…" for id_ in ids) + "]"


def say_records(records: list[Json]) -> None:
    for record in records:
        key = f"{record['key']}: " if record["key"] else ""
        cited = f"  {short_ids(record['derived_from'])}" if record["derived_from"] else ""
        say(f"  {record['id'][:4]}…  {key}{one_line(record['content']['text'], 160)}{cited}")
    if not records:
        say("  (none)")


def say_answer(result: Json) -> None:
    say(f"  {result['answer']}")
    for record in result["evidence"][:5]:
        say(f"    {record['id'][:4]}…  {one_line(record['text'], 100)}")
    if len(result["evidence"]) > 5:
        say(f"    and {len(result['evidence']) - 5} more")
    for gap in result["gaps"]:
        say(f"  Not in memory: {gap}")
    if result["saved_id"]:
        say(f"  Saved as {result['saved_id']}")
