"""What HTTP and MCP add to a search, the prompt hook's time, and the server under 32 clients.

python -m benchmarks.server [--records N] [--seconds S] [--full]

The server is `memseek serve` on loopback. The same 300 recalls go through the SDK over PostgreSQL, the SDK over
HTTP and the official MCP client, in shuffled turns; what one adds is the difference of the medians. The hook is
the command in hooks.json, from its start to its exit. The 32 clients search, write, page and render without
pause, while the server's resident size is read once a second.
"""

import argparse
import asyncio
import random
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import benchmark_database, p50, p95, published, report, seconds
from benchmarks.serving import sentence, server_process
from memseek.sdk import MemseekClient, MemseekError
from memseek.server.keys import create_key
from tests.support.claude_code import ClaudeSession, context
from tests.support.server import mcp_client

ENTITY = "ana"
CLIENTS = 32


def message(chance, entity=ENTITY):
    return {"collection": "messages", "entity": entity, "text": sentence(chance, 25)}


def megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


async def overhead(workspace, url, key, chance):
    """The same search by each way in turn, so that all meet the same machine. Each includes its client."""
    async with (
        MemseekClient(workspace.url, workspace=workspace.name) as direct,
        MemseekClient(url, key) as remote,
        mcp_client(url, key) as mcp,
    ):
        ways = {
            "PostgreSQL": lambda arguments: direct.query_view("memory_recall", **arguments),
            "HTTP": lambda arguments: remote.query_view("memory_recall", **arguments),
            "MCP": lambda arguments: mcp.call_tool("recall", arguments),
        }
        times = {way: [] for way in ways}
        for _ in range(300):
            arguments = {"entity": ENTITY, "task": sentence(chance, 5), "limit": 10}
            for way in chance.sample(list(ways), len(ways)):
                started = time.perf_counter()
                result = await ways[way](arguments)
                times[way].append(1000 * (time.perf_counter() - started))
                assert "[id=" in result.content[0].text if way == "MCP" else result["hits"]
    base = p50(times["PostgreSQL"])
    report("search by the SDK over PostgreSQL, p50", base, "ms")
    report("HTTP adds, p50", p50(times["HTTP"]) - base, "ms", at_most=2)
    report("MCP adds, p50", p50(times["MCP"]) - base, "ms", at_most=4)


def prompt_hook(url, key, chance):
    times = []
    with tempfile.TemporaryDirectory() as folder:
        session = ClaudeSession(Path.cwd(), Path(folder), url, key, MEMSEEK_ENTITY=ENTITY)
        for _ in range(30):
            times.append(1000 * seconds(lambda: context(session.prompt(sentence(chance, 20)))))
            session.wait_until_delivered()
    report("prompt hook as a whole process, p50", p50(times), "ms", at_most=150)
    report("prompt hook as a whole process, p95", p95(times), "ms")


async def load(url, key, pid, duration):
    outcomes = Counter()
    ends = time.monotonic() + duration

    async def one_client(number):
        chance = random.Random(number)
        async with MemseekClient(url, key) as client:
            calls = [
                lambda: client.search(query=sentence(chance, 5), entity=ENTITY, k=10),
                lambda: client.records.ingest(**message(chance, f"writer-{number % 4}")),
                lambda: client.timeline(entity=ENTITY, limit=20),
                lambda: client.render_artifact("agent_context", entity=ENTITY, task=sentence(chance, 8)),
            ]
            while time.monotonic() < ends:
                try:
                    await chance.choice(calls)()
                    outcomes["ok"] += 1
                except MemseekError as error:
                    outcomes[error.code] += 1

    clients = asyncio.gather(*map(one_client, range(CLIENTS)))
    sizes = []
    while not clients.done():
        sizes.append(megabytes(pid))
        await asyncio.wait([clients], timeout=1)
    await clients
    served = outcomes.pop("ok")
    report(f"{CLIENTS} clients for {duration} s: requests", served / duration, "a second")
    report(f"errors {dict(outcomes) or ''}", outcomes.total(), at_most=0)
    report("server's resident memory, peak", max(sizes), "MB", at_most=200)
    report("its growth in the last two thirds", sizes[-1] - sizes[len(sizes) // 3], "MB", at_most=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000)
    parser.add_argument("--full", action="store_const", dest="records", const=100_000)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    chance = random.Random(0)
    with benchmark_database() as database_url, published(database_url, "agent_memory") as workspace:
        for start in range(0, options.records, 1000):
            workspace.ingest(*(message(chance) for _ in range(min(1000, options.records - start))))
        workspace.sql("select tick()")
        workspace.sql("vacuum analyze")
        print(
            f"{options.records:,} messages, without vectors: the quicker the search, the more the rest shows"
        )
        key = create_key(database_url, workspace.name)
        with server_process(database_url) as (url, pid):
            asyncio.run(overhead(workspace, url, key, chance))
            prompt_hook(url, key, chance)
            asyncio.run(load(url, key, pid, options.seconds))


if __name__ == "__main__":
    main()
