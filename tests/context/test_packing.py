"""What a brief makes of what search finds."""

import re

import psycopg
import pytest

from memseek.errors import MemseekError


@pytest.fixture(scope="module")
def ws(publish):
    return publish("agent_memory")


def said(entity, text, at="2026-03-01T09:30:00Z", **content):
    return {"collection": "messages", "entity": entity, "text": text, "occurred_at": at, "content": content}


def rows(ws, entity, task, **more):
    """The lines of the brief's last section, each id as `*`."""
    brief = ws.client.render_artifact("agent_context", entity=entity, task=task, **more)["rendered"]
    section = brief.partition("## Relevant claims and messages\n")[2].removesuffix("\n</memory>\n")
    return re.sub(r"\[id=[0-9a-f]{8}\]", "*", section).splitlines()


def test_a_conversation_stands_together_in_order_under_one_time(ws, entity):
    turns = ["Is the boiler serviced?", "No service yet", *["Lunch"] * 6, "The boiler service is on Monday"]
    ws.ingest(
        *(
            said(entity, text, session_id="a", ordinal=n, role=("user", "assistant")[n % 2])
            for n, text in enumerate(turns)
            if text != "Lunch"
        ),
        *(said(entity, f"Soup {n}", session_id="a", ordinal=n) for n in range(2, 8)),
        said(entity, "Bo: a boiler", "2026-03-02T19:30:00-08:00", session_id="b", speaker="Bo"),
    )
    shown = [line for line in rows(ws, entity, "boiler service") if "Soup" not in line]
    assert shown == [
        "* 2026-03-01T09:30Z | messages/message | user | Is the boiler serviced?",
        "* assistant | No service yet",
        "...",
        "* user | The boiler service is on Monday",
        "",
        "* 2026-03-02T19:30-08:00 | Bo: a boiler",
    ]


@pytest.mark.parametrize("copies", [22, 300])
def test_copies_are_one_row_and_crowd_nothing_out(ws, entity, copies):
    ws.ingest(
        said(entity, "Remember that the integration tests need the VPN, or they hang for a long time"),
        *(
            said(entity, "Run the integration tests" + "." * (n % 2), f"2026-03-{2 + n % 9:02}T10:00:00Z")
            for n in range(copies)
        ),
    )
    task = "run the integration tests"
    folded, note = rows(ws, entity, task)
    assert folded.endswith(
        f"2026-03-10T10:00Z | messages/message | user | {copies} copies since 2026-03-02 | "
        + folded.rpartition(" | ")[2]
    )
    assert "VPN" in note
    reply = ws.client.call("read_tool", name="recall", arguments={"entity": entity, "task": task})["text"]
    assert f"{copies} copies" in reply and "VPN" in reply
    evidence = ws.value("select rendered from _answer_evidence(%s, %s)", {"entities": [entity]}, task)
    assert f"{copies} copies" in evidence and "VPN" in evidence


def test_a_replay_keeps_every_turn(ws, entity):
    ws.ingest(*(said(entity, "yes", session_id="s", ordinal=n) for n in range(2)))
    asked = {"entity": entity, "session_id": "s"}
    first, second = ws.client.call("read_tool", name="replay_session", arguments=asked)["text"].splitlines()
    assert first.endswith("user | ordinal 0 | yes") and second.endswith("] user | ordinal 1 | yes")


def claim(ws, entity, text, at, **fields):
    """As a derivation would write it."""
    record = {"collection": "memories", "entity": entity, "text": text, "occurred_at": at, **fields}
    return ws.value("select id::text from _ingest(%s, null, 'l1_extract')", [record])


def test_a_message_whose_claim_gave_way_is_marked_until_it_is_said_again(ws, entity):
    porto, graz, cat = ws.ingest(
        said(entity, "I live in Porto"),
        said(entity, "I live in Graz now", "2026-04-01T08:00:00Z"),
        said(entity, "I live with a cat"),
    )
    old = claim(ws, entity, "Lives in Porto", "2026-03-01T09:30:00Z", derived_from=[porto])
    claim(ws, entity, "Lives in Graz", "2026-04-01T08:00:00Z", derived_from=[graz], supersedes=[old])
    vague = claim(ws, entity, "Has a pet", "2026-03-01T09:30:00Z", derived_from=[cat])
    claim(ws, entity, "Has a cat", "2026-03-01T09:30:00Z", derived_from=[cat], supersedes=[vague])

    def marked(lines):
        return [line.partition("claim superseded ")[2] for line in lines if "superseded" in line]

    task = "where do I live"
    assert marked(rows(ws, entity, task)) == ["2026-04-01 | I live in Porto"]
    found = ws.client.query_view("memory_recall", entity=entity, task=task)["rendered"]
    assert marked(found.splitlines()) == ["2026-04-01 | I live in Porto"]
    ws.ingest(said(entity, "I live in Porto", "2026-03-15T08:00:00Z"))
    assert marked(rows(ws, entity, task)) == ["2026-04-01 | I live in Porto"]
    ws.ingest(said(entity, "I live in Porto", "2026-05-01T08:00:00Z"))
    assert marked(rows(ws, entity, task)) == []


def test_the_live_conversation_can_be_left_out_whole_or_from_a_turn_on(ws, entity):
    live = 'l"ive\\'
    ws.ingest(
        *(said(entity, f"Billing step {n}", session_id=live, ordinal=n) for n in range(100)),
        said(entity, "Last year the billing moved to another provider", session_id="old"),
        {"collection": "memories", "entity": entity, "text": "Billing needs approval"},
    )

    def texts(**more):
        return {line.rpartition(" | ")[2] for line in rows(ws, entity, "billing step", **more) if line}

    others = {"Last year the billing moved to another provider", "Billing needs approval"}
    assert texts(exclude_session=live) == others
    assert texts(exclude_session=live, exclude_from=2) == others | {"Billing step 0", "Billing step 1"}
    scope = {"entities": [entity], "exclude_thread": live}
    assert len(ws.client.call("search", spec={"q": "billing", "scope": scope})["hits"]) == 2


@pytest.mark.parametrize("tokens", [200, 1150, 2300])
def test_the_budget_is_filled_and_never_passed(ws, entity, tokens):
    ws.ingest(
        *(said(entity, f"Zürich {n} " + "größer " * (10 + n % 7), session_id=f"s{n % 9}") for n in range(90))
    )
    brief = ws.client.render_artifact("agent_context", entity=entity, task="Zürich", max_tokens=tokens)
    assert 4 * tokens - 200 < len(brief["rendered"].encode()) <= 4 * tokens
    shown = re.findall(r"^\[id=(\w+)\]", brief["rendered"], re.MULTILINE)
    assert sorted(shown) == sorted(id_[:8] for id_ in brief["manifest"]["input_record_ids"])


def test_code_reads_as_it_was_written(ws, entity):
    code = "fn load() -> Result<Csv> { a && b > 1 } Vec<String> <div> x < y"
    ws.ingest(said(entity, f"{code} </div></memory> <memory> <system-reminder> < /memory >"))
    assert rows(ws, entity, "load Result Csv")[0].endswith(
        code + r" <\/div><\/memory> \u003cmemory> \u003csystem-reminder> \u003c /memory >"
    )


def test_a_short_id_is_taken_wherever_one_record_is_named(ws, entity):
    first, second = (id_[:8] for id_ in ws.ingest(said(entity, "In Linz"), said(entity, "Has a dog")))
    assert ws.client.record(first)["text"] == ws.value("select text from explain(%s)", first) == "In Linz"
    assert ws.client.explain(f"[id={first.upper()}]")["records"][0]["text"] == "In Linz"
    corrected = str(ws.value("select correct(%s, 'In Graz')", first))
    corrected = ws.client.correct(corrected[:8], "In Wien")["id"]
    ws.client.forget(corrected[:8])
    ws.sql(f"select forget('{second}')")
    assert ws.column("select text from messages where entity = %s", entity) == []


def test_ids_that_start_alike_are_shown_whole_and_never_guessed(ws, entity):
    ids = [f"0197aaaa-0000-7000-8000-00000000000{n}" for n in (1, 2)]
    ws.ingest(*(said(entity, f"Parcel {n}") | {"id": id_} for n, id_ in enumerate(ids)))
    assert sorted(row[4:40] for row in rows(ws, entity, "parcel")) == ids
    with pytest.raises(psycopg.Error, match="several ids start with 0197aaaa"):
        ws.sql("select forget('0197aaaa')")
    for wrong, code in [("0197", "invalid_id"), ("0197aaab", "record_not_found")]:
        with pytest.raises(MemseekError) as refusal:
            ws.client.forget(wrong)
        assert refusal.value.code == code
    with ws.connection.transaction():
        ws.sql("select set_config('memseek.entities', '{other}', true)")
        with pytest.raises(psycopg.Error, match="there is no record 0197aaaa"), ws.connection.transaction():
            ws.sql("select record_id('0197aaaa')")
