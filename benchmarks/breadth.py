"""Every operation through every interface that has it, at 1,000 and at 100,000 records, as one table.

python -m benchmarks.breadth [--sizes N N] [--only TEXT]

A cell is the median of up to 15 calls, or of as many as start within a quarter of a second; a call that takes
longer than that is made once. SQL is the `api_` function through psycopg, SDK the async client over PostgreSQL,
HTTP the same client through `memseek serve`, MCP the official client at /mcp, and CLI a whole process.
The same workspaces, connections and server go from one size to the next, so a plan cached too early would show.
Records have no vectors and no worker takes up what they queue: `benchmarks.speed` and `benchmarks.worker` time
those. The commands that start or stop services (up, down, setup, demo, serve, worker) are left out.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from benchmarks.breadth_cases import Chat, Wiki
from benchmarks.harness import benchmark_database, p50, published
from benchmarks.serving import server_process
from memseek.sdk import MemseekClient
from memseek.sdk.operation import ID, RECORD_ID
from memseek.sdk.operations import OPERATIONS
from memseek.server.keys import create_key
from memseek.settings import Settings
from memseek.worker.loop import run_worker
from memseek.worker.runs import run_handlers
from tests.support.model_server import ModelServer
from tests.support.server import mcp_client

INTERFACES = ("SQL", "SDK", "HTTP", "MCP", "CLI")
MOST_CALLS = 15
SECONDS_PER_CELL = 0.25


class Interfaces:
    """The five ways to one workspace."""

    def __init__(self, workspace, direct, remote, mcp):
        self.workspace, self.direct, self.remote, self.mcp = workspace, direct, remote, mcp

    def of(self, case):
        ways = {
            "SQL": self.sql if case.operation not in (None, "publish") else None,
            "SDK": case.operation and (lambda case, given: self.direct.call(case.operation, **given)),
            "HTTP": case.operation and (lambda case, given: self.remote.call(case.operation, **given)),
            "MCP": self.list_tools if case.operation == "tools" else case.tool and self.tool,
            "CLI": case.command and self.command,
        }
        return {name: way for name, way in ways.items() if way}

    async def sql(self, case, given):
        execute = self.workspace.connection.execute
        if case.operation == "answer":
            await asyncio.to_thread(
                execute, "call ask(%s, entity => %s)", [given["question"], *given["entities"]]
            )
            return
        kinds = {
            name: ID if kind is RECORD_ID else kind
            for name, kind in OPERATIONS[case.operation].fields.items()
        }
        names = ", ".join(f'"{name}" => %s::{kinds[name].sql}' for name in given)
        values = [json.dumps(value) if kinds[name].sql == "jsonb" else value for name, value in given.items()]
        execute(f"select api_{case.operation}({names})::text", values).fetchall()

    async def list_tools(self, case, given):
        await self.mcp.session.list_tools()

    async def tool(self, case, given):
        if case.operation == "ingest":
            given = {name: value for name, value in given["records"][0].items() if name != "collection"}
        result = await self.mcp.call_tool(case.tool, given.get("parameters", given))
        assert not result.is_error, result.content

    async def command(self, case, given):
        words = [word.format_map(given) for word in case.command.split()]
        done = await asyncio.to_thread(self.workspace.cli, *words, input="")
        assert done.returncode == 0, done.stderr


@asynccontextmanager
async def connected(workspace, server_url):
    key = create_key(workspace.url, workspace.name)
    async with (
        MemseekClient(workspace.url, workspace=workspace.name) as direct,
        MemseekClient(server_url, key) as remote,
        mcp_client(server_url, key) as mcp,
    ):
        await direct.views()
        yield Interfaces(workspace, direct, remote, mcp)


@asynccontextmanager
async def answering(workspace):
    """A worker that answers questions and does nothing else."""
    settings, stop = Settings(model=None), asyncio.Event()
    handlers = [handler for handler in run_handlers(settings) if handler.kind == "request"]
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(
            run_worker(
                workspace.url, workspace=workspace.name, stop=stop, settings=settings, handlers=handlers
            )
        )
        # The first answer would include the worker's start.
        await asyncio.to_thread(workspace.client.answer, question="word1", entities=["nobody"])
        yield
        stop.set()


async def median_milliseconds(way, case):
    times = []
    ends = time.monotonic() + SECONDS_PER_CELL
    while len(times) < MOST_CALLS and (not times or time.monotonic() < ends):
        given = case.arguments()
        started = time.perf_counter()
        await way(case, given)
        times.append(1000 * (time.perf_counter() - started))
    return p50(times)


async def measure(corpora, server_url, sizes, only):
    """Row name, then interface, then the time at each size."""
    cells = defaultdict(lambda: defaultdict(list))
    for corpus in corpora:
        workspace = corpus.workspace
        async with connected(workspace, server_url) as interfaces:
            for size in sizes:
                corpus.grow_to(size)
                workspace.sql("select tick()")
                workspace.sql("vacuum analyze")
                for case in corpus.cases():
                    if only not in case.name:
                        continue
                    async with answering(workspace) if case.operation == "answer" else nullcontext():
                        for name, way in interfaces.of(case).items():
                            cells[case.name][name].append(await median_milliseconds(way, case))
    return cells


def print_table(cells, sizes):
    print(f"Milliseconds at {' / '.join(f'{size:,}' for size in sizes)} records.\n")
    print(f"| Operation | {' | '.join(INTERFACES)} |\n|---|{'---:|' * len(INTERFACES)}")
    for name, row in cells.items():
        shown = (
            " / ".join(f"{ms:.1f}" if ms < 10 else f"{ms:,.0f}" for ms in row[way]) for way in INTERFACES
        )
        print(f"| {name} | {' | '.join(shown)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--only", default="", help="only the rows whose names hold this text")
    options = parser.parse_args()
    with (
        benchmark_database() as url,
        published(url, Chat.catalog) as chat,
        published(url, Wiki.catalog) as wiki,
        server_process(url, MEMSEEK_REQUEST_SECONDS="300") as (server_url, _),
        ModelServer() as model,
        tempfile.TemporaryDirectory() as folder,
    ):
        corpora = [Chat(chat, model, Path(folder)), Wiki(wiki)]
        cells = asyncio.run(measure(corpora, server_url, options.sizes, options.only))
    print_table(cells, options.sizes)
    if untimed := [name for name in OPERATIONS if not any(f"`{name}`" in row for row in cells)]:
        print(f"\nNot timed: {', '.join(untimed)}")


if __name__ == "__main__":
    main()
