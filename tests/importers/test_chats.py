import json
import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memseek import resources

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


def test_chatgpts_markers_become_the_words_that_they_stand_for(memory, load, tmp_path, said, entity):
    text = (
        'Ask \ue200entity\ue202["people","Ada Lovelace","mathematician"]\ue201 \ue200cite\ue202turn0search1\ue201, '
        "or see \ue200url\ue202this\ue202https://example.com\ue201.【3†source】"
    )
    conversation = {"id": "c1", "title": "Who to ask", "mapping": {"a": node(None, "assistant", text)}}
    load(memory, as_unzipped(tmp_path, [conversation]))
    assert said()[0][3] == "Ask Ada Lovelace, or see [this](https://example.com)."
    assert memory.column("select title from messages where entity = %s", entity) == ["Who to ask"]
    report = load(memory, as_unzipped(tmp_path, [conversation | {"title": "Renamed"}]))
    assert (report.unchanged, report.skipped) == (1, 0)


def test_only_the_newest_branch_of_a_claude_conversation_is_taken(memory, load, tmp_path, said):
    tree = [
        ("q", "root", "human"),
        ("a", "q", "assistant"),
        ("q2", "root", "human"),
        ("a2", "q2", "assistant"),
    ]
    messages = [
        {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "text": uuid}
        for uuid, parent, sender in tree
    ]
    report = load(memory, as_zip(tmp_path, [CLAUDE | {"chat_messages": messages}]))
    assert [row[1:4] for row in said()] == [(0, "user", "q2"), (1, "assistant", "a2")]
    assert +report.left_out == {"messages on other branches": 2}


def test_a_zip_of_zips_is_opened_and_a_dry_run_writes_nothing(memory, load, tmp_path, said):
    with zipfile.ZipFile(tmp_path / "outer.zip", "w", zipfile.ZIP_DEFLATED) as outer:
        outer.write(as_zip(tmp_path, [CHATGPT]), "User Online Activity/Conversations_1-chatgpt-0001.zip")
    report = load(memory, tmp_path / "outer.zip", dry_run=True)
    assert (report.written, said()) == (2, [])
    assert +report.left_out == {
        "system messages": 2, "tool calls and results": 2, "attachments": 1, "messages on other branches": 1,
    }  # fmt: skip
    assert load(memory, tmp_path / "outer.zip").written == 2


def test_a_prompt_typed_in_mid_turn_is_the_users(memory, load, tmp_path, said, entity):
    def queued(number, prompt, **about):
        attachment = {"type": "queued_command", "prompt": prompt, **about}
        return {"type": "attachment", "attachment": attachment, "sessionId": "c1", "uuid": f"m{number}"}

    late = [queued(8, "Use tabs", commandMode="prompt"), queued(9, "Built", commandMode="task-notification")]
    load(memory, as_projects(tmp_path, [*TRANSCRIPT, *late]))
    assert [row[2:4] for row in said()[2:]] == [("user", "Use tabs"), ("tool", "Built")]
    assert set(memory.column("select title from messages where entity = %s", entity)) == {"Bees"}


def test_what_the_plugin_captured_is_not_stored_again(memory, load, tmp_path, said, entity, monkeypatch):
    monkeypatch.syspath_prepend(str(resources.PLUGIN_RULES.parents[1]))
    from memseek_plugin.session import Session

    turns = [
        ("user", "Go on"),
        ("assistant", "Looking"),
        ("assistant", "Done"),
        ("user", "Go on"),
        ("user", "Private"),
    ]
    prompts = ["p1", "p1", "p1", "p2", "p3"]
    session = Session(tmp_path / ".state", "c1")
    memory.ingest(*(session.next_message(entity, *turns[number], prompts[number]) for number in (0, 2, 3, 4)))
    memory.sql("select erase(ids => array[id]) from messages where entity = %s and text = 'Private'", entity)
    events = [event(number, *turn, promptId=prompts[number]) for number, turn in enumerate(turns)]
    report = load(memory, as_projects(tmp_path, events))
    assert (report.written, report.unchanged, report.erased) == (1, 3, 1)
    assert sorted((row[1], row[3]) for row in said()) == [
        (0, "Go on"),
        (0, "Looking"),
        (1, "Done"),
        (2, "Go on"),
    ]


def test_content_may_be_a_list_of_parts(memory, load, tmp_path, said):
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {}}, "here"]
    lines = [{"role": "user", "content": parts}, {"role": "assistant", "content": None, "tool_calls": [{}]}]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = load(memory, tmp_path / "chat.jsonl")
    assert [row[3] for row in said()] == ["Look\n\nhere"]
    assert (report.skipped, +report.left_out) == (0, {"attachments": 1, "messages with no text": 1})


SLACK = {
    "users.json": [{"id": "U1", "name": "ann", "real_name": "Ann Lee"}, {"id": "U2", "name": "bo"}],
    "channels.json": [{"id": "C1", "name": "bees"}],
    "bees/2024-05-01.json": [
        {"user": "U2", "ts": "1714564700.000100", "subtype": "channel_join", "text": "<@U2> has joined"},
        {"user": "U1", "ts": "1714564800.000000", "thread_ts": "1714564800.000000", "files": [{}],
         "text": "<@U2> see <https://example.com|this> in <#C1|> &amp; say &lt;hi&gt; <!here>"},
    ],
    "bees/2024-05-02.json": [
        {"user": "U2", "ts": "1714651200.000000", "thread_ts": "1714564800.000000", "text": "A carder bee"},
    ],
}  # fmt: skip


def test_slacks_export_is_read_zipped_or_not_and_found_in_a_brain(brain, load, vault, tmp_path, entity):
    folder = vault({name: json.dumps(value, indent=4) for name, value in SLACK.items()})
    report = load(brain, folder)
    assert +report.left_out == {"system messages": 1, "attachments": 1}
    query = "select speaker, title, ordinal, text from transcripts where entity = %s order by occurred_at"
    assert [tuple(row.values()) for row in brain.sql(query, entity)] == [
        ("Ann Lee", "#bees", 0, "@bo see [this](https://example.com) in #bees & say <hi> @here"),
        ("bo", "#bees", 1, "A carder bee"),
    ]
    again = load(brain, Path(shutil.make_archive(tmp_path / "slack", "zip", tmp_path, "vault")))
    assert (again.written, again.unchanged) == (0, 2)
    found = brain.column("select text from gbrain_search(query => 'carder', entity => %s)", entity)
    assert "A carder bee" in found
