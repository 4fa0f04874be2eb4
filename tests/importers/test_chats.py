import json
import zipfile
from datetime import UTC, datetime

import pytest

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def node(parent, role, *parts, **message):
    content = {"content_type": "text", "parts": list(parts)}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "content": content, "create_time": NOON.timestamp(), **message},
    }


CHATGPT = {
    "conversation_id": "c1",
    "current_node": "answer",
    "mapping": {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "You are helpful"),
        "hidden": node("system", "user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        "question": node("hidden", "user", {"asset_pointer": "file-service://x"}, "Which bee is this?"),
        "call": node("question", "assistant", "search('bee')", recipient="browser"),
        "result": node("call", "tool", "Results"),
        "answer": node("result", "assistant", "A carder bee.", create_time=None),
        "regenerated": node("question", "assistant", "A wasp."),
    },
}
CLAUDE = {
    "uuid": "c1",
    "created_at": NOON.isoformat(),
    "chat_messages": [
        {
            "uuid": "m1",
            "sender": "human",
            "text": "Which bee is this?",
            "created_at": "2024-05-01T12:00:00.000Z",
        },
        {
            "uuid": "m2",
            "sender": "assistant",
            "text": "This block is not supported",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "A carder bee."}],
        },
    ],
}


def event(number, role, content, **flags):
    about = {"sessionId": "c1", "uuid": f"m{number}", "timestamp": "2024-05-01T12:00:00.000Z"}
    return {"type": role, "message": {"role": role, "content": content}, **about, **flags}


TRANSCRIPT = [
    {"type": "summary", "summary": "Bees", "leafUuid": "m7"},
    event(1, "user", "Caveat: local commands follow", isMeta=True),
    event(2, "user", "<command-name>/clear</command-name>"),
    event(3, "user", "<system-reminder>Be brief</system-reminder>\nWhich bee is this?"),
    event(4, "assistant", [{"type": "tool_use", "name": "Read", "input": {}}]),
    event(5, "user", [{"type": "tool_result", "content": "a file's text"}]),
    event(6, "assistant", [{"type": "text", "text": "A helper's words"}], isSidechain=True),
    event(7, "assistant", [{"type": "text", "text": "A carder bee."}]),
]


def as_zip(folder, conversations):
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("user.json", "{}")
        archive.writestr("data/conversations-000.json", json.dumps(conversations))
    return folder / "export.zip"


def as_unzipped(folder, conversations):
    (folder / "conversations.json").write_text(json.dumps(conversations, indent=2))
    return folder


def as_projects(folder, events):
    (folder / "project").mkdir(exist_ok=True)
    (folder / "project" / "notes.md").write_text("Not a transcript")
    (folder / "project" / "c1.jsonl").write_text("\n".join(map(json.dumps, events)))
    return folder


@pytest.fixture(scope="module")
def memory(publish):
    return publish("agent_memory")


@pytest.fixture
def said(memory, entity):
    query = (
        "select session_id, ordinal, role, text, occurred_at from messages where entity = %s order by ordinal"
    )
    return lambda: [tuple(row.values()) for row in memory.sql(query, entity)]


@pytest.mark.parametrize(
    ("save", "objects"),
    [(as_zip, [CHATGPT]), (as_unzipped, [CHATGPT]), (as_zip, [CLAUDE]), (as_projects, TRANSCRIPT)],
)
def test_what_was_said_lands_once_with_its_time(memory, load, tmp_path, said, save, objects):
    path = save(tmp_path, objects)
    assert [load(memory, path).written for _ in range(2)] == [2, 0]
    assert said() == [
        ("c1", 0, "user", "Which bee is this?", NOON),
        ("c1", 1, "assistant", "A carder bee.", NOON),
    ]


def test_a_conversation_that_went_on_adds_its_new_turns(memory, load, tmp_path, said):
    load(memory, as_projects(tmp_path, TRANSCRIPT))
    report = load(memory, as_projects(tmp_path, [*TRANSCRIPT, event(8, "user", "Thanks")]))
    assert (report.written, report.unchanged) == (1, 2)
    assert said()[-1] == ("c1", 2, "user", "Thanks", NOON)


def test_lines_that_a_resumed_session_repeats_are_taken_once(memory, load, tmp_path, said):
    report = load(memory, as_projects(tmp_path, [*TRANSCRIPT, *TRANSCRIPT, event(8, "user", "Thanks")]))
    assert (report.written, report.skipped) == (3, 0)
    assert said()[-1] == ("c1", 2, "user", "Thanks", NOON)


def test_what_agents_report_is_a_tools_and_moves_no_turn(memory, load, tmp_path, entity):
    load(memory, as_projects(tmp_path, TRANSCRIPT))
    result = {"agentId": "a1", "content": [{"type": "text", "text": "Found it"}]}
    reports = [
        event(8, "user", "<task-notification>Done</task-notification>"),
        event(9, "user", [{"type": "tool_result", "content": "Found it"}], toolUseResult=result),
        event(10, "user", "Also done", origin={"kind": "task-notification"}),
    ]
    report = load(memory, as_projects(tmp_path, [*TRANSCRIPT[:4], *reports[:2], *TRANSCRIPT[4:], reports[2]]))
    assert (report.written, report.unchanged, report.skipped) == (3, 2, 0)
    assert memory.column("select text from messages where entity = %s and role = 'user'", entity) == [
        "Which bee is this?"
    ]
    assert memory.value("select count(*) from messages where entity = %s and role = 'tool'", entity) == 3


def test_what_was_erased_is_left_out_and_counted(memory, load, tmp_path, said, entity):
    path = as_projects(tmp_path, TRANSCRIPT)
    load(memory, path)
    memory.sql("select erase(ids => array[id]) from messages where entity = %s and role = 'user'", entity)
    again = memory.cli("import", path, "--entity", entity)
    assert (
        "1 already there; 1 left out" in again.stdout
        and "allow-reimport" in again.stdout
        and len(said()) == 1
    )
    assert memory.cli("allow-reimport", "--entity", entity).returncode == 0
    assert load(memory, path).written == 1


def test_secrets_are_masked(memory, load, tmp_path, said):
    report = load(memory, as_projects(tmp_path, [event(1, "user", "export DB_PASSWORD=fake-plum-42")]))
    assert said()[0][3] == "export DB_PASSWORD=[masked]"
    assert "c1.jsonl:1: masked" in report.said[0]


def test_a_broken_conversation_is_named_and_the_rest_land(memory, load, tmp_path):
    looping = {"id": "c2", "current_node": "a", "mapping": {"a": node("a", "user", "half \ud83dan emoji")}}
    report = load(memory, as_unzipped(tmp_path, [CHATGPT, {"mapping": {"a": 3}}, looping]))
    assert (report.written, report.skipped) == (3, 1)
    assert "conversations.json, item 2" in report.said[0]
    assert memory.value("select text from messages where session_id = 'c2'") == "half \ufffdan emoji"
