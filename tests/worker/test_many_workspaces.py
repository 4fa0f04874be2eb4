"""What keeps many workspaces cheap: resting ones are left alone, and a connection serves only a few."""

import asyncio
import logging
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from cronsim import CronSim

from memseek.sdk.postgres import Database
from memseek.worker import loop
from memseek.worker.connections import WorkspaceCalls
from memseek.worker.job import Handler
from tests.worker.test_loop import nothing, working

CATALOG = "collections: {notes: {mode: keyed}}"
DAY = 24 * 3600


@pytest.fixture(scope="module")
def w(publish):
    return publish(CATALOG)


def rest(w):
    """After the ticks that there is work for."""
    w.sql("select refresh_views(), _gather_jobs()")
    w.sql("delete from _jobs")
    return [w.value("select _rest_after_tick()") for _ in range(3)][-1]


async def test_a_resting_workspace_is_not_visited_until_it_is_written_to(w, monkeypatch):
    calls, rows = Counter(), WorkspaceCalls.rows

    async def counted(self, function, *arguments):
        calls[self.name] += 1
        return await rows(self, function, *arguments)

    async def polls(count):
        wanted = calls["memseek"] + count
        while calls["memseek"] < wanted:
            await asyncio.sleep(0.02)

    monkeypatch.setattr(WorkspaceCalls, "rows", counted)
    monkeypatch.setattr(loop, "_TICK_SECONDS", 0.05)
    rest(w)
    async with working(w.url, Handler("none", nothing, 1), workspace=w.name, worker_poll_seconds=0.05):
        visits = None
        while visits != calls[w.name]:
            visits = calls[w.name]
            await polls(20)
        w.ingest(
            *({"collection": "notes", "entity": "ana", "key": f"k{n}", "text": "bees"} for n in range(40))
        )
        while w.value("select count(*) from _unposted") or w.value(
            "select bool_or(stale) from view_freshness"
        ):
            await asyncio.sleep(0.05)


def test_the_rest_ends_when_something_is_due(w):
    assert rest(w) == pytest.approx(DAY, abs=60)
    w.sql("select _submit_job('later', run_after => now() + interval '1 hour')")
    assert w.value("select _rest_after_tick()") == pytest.approx(3600, abs=60)
    with w.connect() as other, other.transaction():
        other.execute("lock table _artifact_uses")
        assert w.value("select _rest_after_tick()") == 0


@pytest.mark.parametrize(
    "section",
    [
        "retentions: [{name: purge, collection: notes, after_days: 1, cron: 'CRON'}]",
        "derivations: {again: {trigger: {cron: {expr: 'CRON'}}, sources: {new: {collections: [notes]}},"
        " tasks: [{id: t, use: llm, with: {prompt: '{{new.rendered}}'}}], emit: {collection: claims}}}",
    ],
    ids=["retention", "derivation"],
)
def test_the_rest_ends_with_the_next_cron_firing(w, section):
    firing = datetime.now(UTC).replace(second=0, microsecond=0) + timedelta(hours=5)
    catalog = "collections: {notes: {mode: keyed}, claims: {}}\n" + section
    w.publish(catalog.replace("CRON", f"{firing.minute} {firing.hour} * * *"))
    assert rest(w) == pytest.approx((firing - datetime.now(UTC)).total_seconds(), abs=20)


@pytest.mark.parametrize(
    "expression", ["* * * * *", "*/7 * * * *", "0 3 * * *", "1,2 */5 * * *", "0 0 29 2 *"]
)
def test_next_firings_agree_with_cronsim(w, expression):
    (row,) = w.sql("select now(), _next_firing(%s, now() + interval '24 hours') as firing", expression)
    now = row["now"].astimezone(UTC)
    assert row["firing"] == min(next(CronSim(expression, now)), now + timedelta(days=1))


@pytest.mark.parametrize("blocking", [False, True])
async def test_connections_keep_to_a_few_workspaces_each(w, blocking, caplog):
    database = Database(w.url, blocking=blocking)
    served = defaultdict(set)

    async def visit(names):
        for name in names:
            pid = await database.value(f'select pg_backend_pid() as "x" -- "{name}"."f"', writes=False)
            if name not in served[pid]:
                served[pid].add(name)
                await asyncio.sleep(0.002)

    for _ in range(20):
        before = sum(map(len, served.values()))
        await visit(range(40))
    assert sum(map(len, served.values())) == before
    await visit(range(400))
    await database.close()
    assert max(map(len, served.values())) == 13
    assert [r for r in caplog.records if r.levelno >= logging.WARNING] == []
