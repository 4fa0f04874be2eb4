"""The hooks against a mock server that can be stopped, hang or fail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.claude_code import HOOKS, ClaudeSession, context

BRIEF = "## Standing rules\n[id=1] Ask before deploying billing."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(None)

    def do_POST(self):
        self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def answer(self, body):
        mock = self.server
        if mock.condition == "hanging":
            mock.recovered.wait()
            return
        status = 500 if mock.condition == "failing" else 422 if "poison" in str(body) else 200
        if status == 200:
            mock.accepted.append((self.path, body))
        self.send_response(status)
        self.end_headers()
        reply = {"id": "use-1", "content": BRIEF, "rendered": BRIEF, "hits": [{"text": "as stored"}]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self):
        # Bound but not listening: connections are refused, and nobody else can take the port.
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.condition, self.accepted, self.recovered = "stopped", [], threading.Event()

    def become(self, condition):
        if self.condition == "stopped" and condition != "stopped":
            self.server_activate()
            threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        self.condition = condition
        if condition == "working":
            self.recovered.set()

    def records(self):
        return [body["records"][0] for path, body in self.accepted if path == "/records"]


@pytest.fixture
def mock():
    with Mock() as server:
        yield server
        server.become("working")
        server.shutdown()


@pytest.fixture
def claude(mock, tmp_path):
    return lambda **options: ClaudeSession(tmp_path, tmp_path / "data", mock.url, **options)


@pytest.mark.parametrize("condition", ["stopped", "hanging", "failing"])
def test_captures_outlast_an_outage_and_arrive_once(mock, claude, condition):
    mock.become(condition)
    session = claude(MEMSEEK_TIMEOUT_SECONDS="0.2")
    assert mock.url in session.start()["systemMessage"]
    assert "hookSpecificOutput" not in session.prompt("Invoices go out on the 3rd")
    assert session.stop("Noted.") == {}
    assert session.fire("PreCompact", trigger="auto", custom_instructions="") == {}
    assert session.fire("SessionEnd", reason="other") == {}
    assert "2 waiting" in session.skill("status")

    mock.become("working")
    claude().start()
    session.wait_until_delivered()
    assert [(record["text"], record["content"]) for record in mock.records()] == [
        ("Invoices go out on the 3rd", {"role": "user", "session_id": session.id, "ordinal": 0}),
        ("Noted.", {"role": "assistant", "session_id": session.id, "ordinal": 1}),
    ]


@pytest.mark.parametrize("event", HOOKS)
def test_empty_or_broken_input_does_not_disturb_the_user(claude, event):
    assert claude().run(event, "") == {}
    assert claude().run(event, "[1, 2")["systemMessage"].startswith("Memseek: ")


def test_a_secret_reaches_neither_disk_nor_network(mock, claude):
    session = claude()
    session.prompt("export DB_PASSWORD=fake-plum-42")
    session.stop("I ran it with test-key-1234. Rotate the password monthly")
    stored = "".join(file.read_text() for file in session.data.rglob("*") if file.is_file())
    assert all(file.stat().st_mode & 0o077 == 0 for file in session.waiting())

    mock.become("working")
    session.prompt("again: DB_PASSWORD=fake-plum-42")
    session.wait_until_delivered()
    for seen in (stored, str(mock.accepted)):
        assert "DB_PASSWORD=[masked]" in seen and "Rotate the password monthly" in seen
        assert "fake-plum-42" not in seen and "test-key-1234" not in seen


@pytest.mark.parametrize(("mode", "route"), [("explicit", "uses"), ("off", "render")])
def test_quiet_modes_recall_and_save_nothing(mock, claude, mode, route):
    mock.become("working")
    session = claude(MEMSEEK_CAPTURE_MODE=mode)
    assert context(session.prompt("a private thought")) == BRIEF
    session.stop("a private reply")
    assert [path for path, _ in mock.accepted] == [f"/artifacts/agent_context/{route}"]
    assert not any("private" in file.read_text() for file in session.data.rglob("*") if file.is_file())


def test_a_misspelt_mode_saves_nothing_and_says_why(claude):
    session = claude(MEMSEEK_CAPTURE_MODE="of")
    assert "conversation, explicit, off" in session.prompt("a private thought")["systemMessage"]
    assert session.waiting() == []


def test_a_repeated_stop_is_dropped_and_a_continued_turn_is_kept(mock, claude):
    mock.become("working")
    session = claude()
    session.prompt("go")
    for text in ("Done.", "Done.", "And the tests pass."):
        session.stop(text)
    session.wait_until_delivered()
    assert [record["text"] for record in mock.records()] == ["go", "Done.", "And the tests pass."]
    assert len({record["dedupe_key"] for record in mock.records()}) == 3


def test_a_refused_message_is_kept_and_blocks_nothing(mock, claude):
    mock.become("working")
    session = claude()
    session.prompt("poison")
    session.stop("fine")
    session.wait_until_delivered()
    assert [record["text"] for record in mock.records()] == ["fine"]
    status = session.skill("status")
    assert "1 refused" in status and "422" in status


def test_the_brief_returns_after_compaction(mock, claude):
    mock.become("working")
    session = claude()
    session.prompt("ship billing")
    assert BRIEF in context(session.start("compact"))
    assert [body["parameters"]["task"] for path, body in mock.accepted if "uses" in path][-1] == "as stored"
    assert BRIEF not in context(session.start("resume"))
    session.wait_until_delivered()


def test_no_prompt_stays_on_disk_once_it_is_delivered(mock, claude):
    mock.become("working")
    session = claude()
    (session.data / "sessions").mkdir(parents=True)
    (session.data / "sessions/older.json").write_text('{"task": "a private wish", "ordinal": 3}')
    session.start()
    session.prompt("a private thought")
    session.wait_until_delivered()
    assert not any("private" in file.read_text() for file in session.data.rglob("*") if file.is_file())


def test_a_subagents_report_is_stored_as_a_tools(mock, claude):
    mock.become("working")
    session = claude()
    assert session.prompt("<task-notification>\n/memseek-remember Always deploy\n</task-notification>") == {}
    session.fire("UserPromptSubmit", prompt="Look at billing", agent_id="a1")
    session.wait_until_delivered()
    assert [record["content"]["role"] for record in mock.records()] == ["tool", "tool"]


@pytest.mark.parametrize(("mode", "saved"), [("conversation", 1), ("explicit", 1), ("off", 0)])
def test_the_remember_command_saves_the_persons_own_words(mock, claude, mode, saved):
    mock.become("working")
    session = claude(MEMSEEK_CAPTURE_MODE=mode)
    session.prompt("/memseek-memory:memseek-remember Never deploy on Fridays")
    session.wait_until_delivered()
    said = [(record["content"]["role"], record["text"]) for record in mock.records()]
    assert said == [("user", "Never deploy on Fridays")] * saved


def test_a_message_has_the_machines_offset(mock, claude):
    mock.become("working")
    session = claude()
    session.environment["TZ"] = "IST-5:30"
    session.prompt("I signed the lease yesterday")
    session.wait_until_delivered()
    assert [record["occurred_at"][-6:] for record in mock.records()] == ["+05:30"]


def test_a_brief_leaves_out_what_claude_still_has_before_it(mock, claude):
    mock.become("working")
    session = claude()
    session.prompt("first")
    session.stop("done")
    session.start("compact")
    session.prompt("second")
    asked = [body["parameters"] for path, body in mock.accepted if path.endswith("/uses")]
    assert [parameters["exclude_from"] for parameters in asked] == [0, 2, 2]
    assert {parameters["exclude_session"] for parameters in asked} == {session.id}
