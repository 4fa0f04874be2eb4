import json
import random
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from tests.support.databases import Workspace

WEST = "America/Los_Angeles"


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


def write(ws, entity, occurred_at, text="I signed the lease yesterday"):
    [written] = ws.ingest(
        {"collection": "messages", "entity": entity, "text": text, "occurred_at": occurred_at}
    )
    return written


def shown(ws, record_id):
    """The time in the record's row of a prompt."""
    return ws.value("select _render_rows(array[seq]) from records where id = %s", record_id)[0].split()[1]


def found(ws, entity, query, as_of=None):
    return ws.column("select text from search(%s, entity => %s, as_of => %s)", query, entity, as_of)


@pytest.mark.parametrize(
    ("zone", "written", "row", "in_utc"),
    [
        (None, "2025-03-10T19:30-08:00", "2025-03-10T19:30-08:00", "2025-03-11T03:30"),
        (None, "2025-03-10T19:30:15+0545", "2025-03-10T19:30:15+05:45", "2025-03-10T13:45:15"),
        (None, "2025-03-10T19:30:00Z", "2025-03-10T19:30Z", "2025-03-10T19:30"),
        (None, "2025-03-10", "2025-03-10T00:00Z", "2025-03-10T00:00"),
        (WEST, "2025-03-10T19:30+09:00", "2025-03-10T19:30+09:00", "2025-03-10T10:30"),
        (WEST, "2025-03-09T03:30:00Z", "2025-03-08T19:30-08:00", "2025-03-09T03:30"),
        (WEST, "2025-03-10T02:30:00+00:00", "2025-03-09T19:30-07:00", "2025-03-10T02:30"),
        (WEST, "2025-03-08 19:30", "2025-03-08T19:30-08:00", "2025-03-09T03:30"),
        (WEST, "2025-03-10", "2025-03-10T00:00-07:00", "2025-03-10T07:00"),
        ("America/St_Johns", "2025-01-01T01:00Z", "2024-12-31T21:30-03:30", "2025-01-01T01:00"),
        ("Europe/Vienna", "1850-05-03", "1850-05-03T00:00+01:05", "1850-05-02T22:55"),
    ],
)
def test_a_row_shows_the_time_on_its_writers_clock(ws, entity, zone, written, row, in_utc):
    ws.client.configure_entity(entity, timezone=zone)
    record = write(ws, entity, written)
    moment = datetime.fromisoformat(in_utc).replace(tzinfo=UTC)
    assert shown(ws, record) == row
    assert ws.value("select occurred_at from records where id = %s", record) == moment
    returned = ws.client.record(record)["occurred_at"]
    assert datetime.fromisoformat(returned) == moment and returned[:16] == row[:16]


def test_local_times_agree_with_python(ws):
    chance = random.Random(1)
    for zone in ("Australia/Lord_Howe", "Europe/Dublin", "Pacific/Kiritimati", WEST):
        moments = [datetime.fromtimestamp(chance.randrange(10**9, 17 * 10**8), UTC) for _ in range(200)]
        ours = ws.column(
            "select memseek.local_iso(m, memseek.offset_at(m, %s)) from unnest(%s) as m", zone, moments
        )
        assert ours == [m.astimezone(ZoneInfo(zone)).isoformat().replace("+00:00", "Z") for m in moments]


def test_a_zone_that_is_set_later_moves_only_the_times_in_utc(ws, entity):
    records = [write(ws, entity, t) for t in ("2025-05-04T02:30Z", "2025-05-04", "2025-05-04T02:30+02:00")]
    ws.client.configure_entity(entity, timezone=WEST)
    assert [shown(ws, r)[:16] for r in records] == [
        "2025-05-03T19:30",
        "2025-05-04T00:00",
        "2025-05-04T02:30",
    ]


def test_the_sdk_sends_a_datetimes_offset(ws, entity):
    moment = datetime(2025, 3, 10, 19, 30, tzinfo=timezone(timedelta(hours=-8)))
    stored = ws.client.records.ingest(collection="messages", entity=entity, text="hi", occurred_at=moment)
    assert shown(ws, stored["inserted"][0]["id"]) == "2025-03-10T19:30-08:00"


def test_through_a_view_the_entitys_zone_applies_and_not_the_sessions(ws, entity):
    ws.client.configure_entity(entity, timezone=WEST)
    with ws.connect("writer") as connection:
        connection.execute("set timezone = 'Asia/Tokyo'")
        row = connection.execute(
            "insert into messages (entity, text, occurred_at) values (%s, 'hi', '2025-05-04 02:30Z') returning id",
            [entity],
        ).fetchone()
        local = connection.execute(
            "select occurred_at at time zone utc_offset as at from records where id = %s", [row["id"]]
        ).fetchone()
    assert shown(ws, row["id"]) == "2025-05-03T19:30-07:00"
    assert local["at"].isoformat() == "2025-05-03T19:30:00"


def test_a_correction_keeps_the_offset(ws, entity):
    corrected = ws.value("select correct(%s, 'I signed it')", write(ws, entity, "2025-03-10T19:30-08:00"))
    assert shown(ws, corrected) == "2025-03-10T19:30-08:00"
    updated = ws.value("update messages set text = 'We signed it' where id = %s returning id", corrected)
    assert shown(ws, updated) == "2025-03-10T19:30-08:00"


@pytest.mark.parametrize("how", ["offset", "zone", "zone set later"])
def test_a_named_day_is_the_local_one(ws, entity, how):
    if how == "zone":
        ws.client.configure_entity(entity, timezone=WEST)
    for day, place in ((2, "Luigi"), (3, "Nopa"), (4, "Zuni")):
        moment = datetime(2025, 5, day, 19, 30, tzinfo=ZoneInfo(WEST))
        write(
            ws,
            entity,
            (moment if how == "offset" else moment.astimezone(UTC)).isoformat(),
            f"Dinner at {place}",
        )
    if how == "zone set later":
        ws.client.configure_entity(entity, timezone=WEST)
    assert found(ws, entity, "dinner on May 3rd")[0] == "Dinner at Nopa"
    assert found(ws, entity, "2025-05-03") == ["Dinner at Nopa"]
    # It is 5 May in UTC already.
    assert found(ws, entity, "dinner yesterday", as_of="2025-05-04T21:00-07:00")[0] == "Dinner at Nopa"


def test_a_day_of_25_hours_is_whole(ws, entity):
    ws.client.configure_entity(entity, timezone=WEST)
    times = {"before": "02T06:59", "first": "02T07:00", "last": "03T07:59", "after": "03T08:00"}
    for word, time in times.items():
        write(ws, entity, f"2025-11-{time}Z", f"Call, {word}")
    assert set(found(ws, entity, "2025-11-02")) == {"Call, first", "Call, last"}


def test_exports_keep_offsets_and_settings(ws, entity, database_url, tmp_path):
    records = [write(ws, entity, t) for t in ("2025-05-04T02:30Z", "2025-05-04", "2025-05-04T02:30+02:00")]
    settings = ws.client.configure_entity(entity, timezone=WEST, language="german")
    for options in (["--entity", entity], []):
        path = tmp_path / f"{len(options)}.jsonl"
        assert ws.cli("export", path, *options).returncode == 0
        copy = Workspace(database_url)
        imported = copy.cli("import", path)
        assert imported.returncode == 0, imported.stderr
        assert json.loads(copy.cli("configure-entity", entity, "--json").stdout) == settings
        assert [shown(copy, r) for r in records] == [shown(ws, r) for r in records]
        copy.sql("delete from memseek.workspaces where name = %s", copy.name)
        copy.close()


def test_a_copied_header_with_an_offset_is_dropped(ws):
    copied = "[id=r1] 2025-03-10T19:30-08:00 | messages/message | role user | Signed the lease"
    assert ws.value("select memseek.without_row_marks(%s)", copied) == "Signed the lease"


@pytest.mark.parametrize(
    ("query", "periods"), [("PyCharm 2024.3", 0), ("2024.3.1", 0), ("2024.03.01", 1), ("03.2024", 1)]
)
def test_a_version_is_no_date(ws, query, periods):
    assert (
        ws.value("select cardinality(memseek.named_periods(%s, 2024, 2024, current_date))", query) == periods
    )


def test_a_followed_date_is_a_day_in_the_entitys_zone(ws, entity, publish):
    ws.sql("create table public.visits (id integer primary key, guest text, note text, day date)")
    following = publish(
        "collections: {visits: {source: {table: public.visits, entity: guest, occurred_at: day}, "
        "text_projection: '{{note}}'}}"
    )
    following.client.configure_entity(entity, timezone=WEST)
    ws.sql("insert into public.visits values (1, %s, 'Came by', '2025-05-03')", entity)
    assert shown(following, following.value("select id from visits")) == "2025-05-03T00:00-07:00"
    ws.sql("drop table public.visits cascade")


def test_memorys_blocks_give_the_local_day(publish):
    tasks = publish("task_memory")
    tasks.sql("select configure_entity(memory_entity('coach', 'bo'), timezone => %s)", WEST)
    for user, written in (("ana", "2025-03-10T19:30-08:00"), ("bo", "2025-03-11T02:30Z")):
        memory = {"content": "Signed the lease", "agent_id": "coach", "user_id": user, "occurred_at": written}
        tasks.sql("select memory_add_batch(%s)", [memory])
        item = tasks.value(
            "select _memory_bullet(item) from memory_search('lease', 'coach', %s) as item", user
        )
        assert item["line"] == "- [2025-03-10] Signed the lease"
