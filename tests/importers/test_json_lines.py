import gzip
import json
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memseek.errors import MemseekError
from memseek.importers.json_files import read_objects
from memseek.importers.report import Report
from tests.support.databases import Workspace


@pytest.fixture(scope="module")
def memory(publish):
    return publish("agent_memory")


@pytest.fixture
def texts(memory, entity):
    return lambda: memory.column("select text from records where entity = %s order by seq", entity)


@pytest.fixture
def file(tmp_path):
    def write(*lines):
        path = tmp_path / "in.jsonl"
        path.write_text(
            "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
        )
        return path

    return write


def test_flat_fields_go_into_content(memory, load, file, entity):
    turn = {"id": "D1:3", "role": "assistant", "speaker": "Ines", "session_id": "s1", "ordinal": 2}
    load(memory, file({**turn, "text": "I keep bees", "occurred_at": "2023-05-08T13:56:02Z"}))
    [row] = memory.sql("select *, content ->> 'id' as label from messages where entity = %s", entity)
    assert [row[name] for name in ("label", "role", "speaker", "session_id", "ordinal")] == [*turn.values()]
    assert row["occurred_at"].year == 2023


def test_content_may_be_the_text(memory, load, file, texts):
    load(memory, file({"role": "user", "content": "Hello"}))
    assert texts() == ["Hello"]


def test_importing_again_adds_only_what_is_new(memory, load, file, texts):
    assert load(memory, file({"text": "ok"}, {"text": "ok"})).written == 2
    report = load(memory, file({"text": "first"}, {"text": "ok"}, {"text": "ok"}, {"text": "ok"}))
    assert (report.written, report.unchanged) == (2, 2)
    assert texts() == ["ok", "ok", "first", "ok"]


def test_replayed_versions_leave_the_slot_alone(memory, load, file, entity):
    path = file(*({"key": "city", "text": city} for city in ("Porto", "Graz", "Porto", "Oslo")))
    assert load(memory, path, collection="persona").written == 4
    assert load(memory, path, collection="persona").written == 0
    assert memory.value("select text from persona where entity = %s", entity) == "Oslo"


def test_lines_can_cite_each_other_by_id(memory, load, file):
    first, second = str(uuid4()), str(uuid4())
    load(
        memory,
        file({"id": first, "text": "evidence"}, {"id": second, "text": "claim", "derived_from": [first]}),
    )
    assert memory.client.record(second)["derived_from"] == [first]


def test_unstorable_characters_are_cleaned_and_reported(memory, load, file, texts):
    awkward = {"text": "ok\0done \ud83d 🐝", "metadata": {"note": "ok\0done"}}
    report = load(memory, file({"text": "one"}, awkward, {"text": "three"}))
    assert texts() == ["one", "ok\ufffddone \ufffd 🐝", "three"]
    assert [line.partition("in.jsonl:")[2].rpartition(":")[0] for line in report.said] == [
        "2: cleaned text",
        "2: cleaned content.metadata.note",
    ]
    assert report.skipped == 0


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"text": "cut', "invalid JSON at column 10"),
        ("[1]", "not a JSON object"),
        ('{"text": "x", "weight": NaN}', "NaN"),
        ('{"text": "x", "ordinal": "first"}', "ordinal"),
        ('{"text": "x", "occurred_at": "01/02/2024"}', "ISO 8601"),
        ('{"text": "x", "collection": "mesages"}', "mesages"),
        ('{"text": "x", "role": "user", "content": {"role": "tool"}}', "`role` has one value"),
        ('{"message": "x"}', "text: is required"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_land(memory, load, file, texts, line, reason):
    report = load(memory, file({"text": "before"}, "", line, {"text": "after"}))
    [message] = report.said
    assert "in.jsonl:3: " in message and reason in message
    assert texts() == ["before", "after"]


def test_a_file_of_nothing_but_refusals_stops_early(memory, load, file):
    with pytest.raises(MemseekError, match=r"stopped at .*:100, after 100 refusals"):
        load(memory, file(*({"words": number} for number in range(600))))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("windows.jsonl", '\ufeff{"text": "é"}\r\n\r\n{"text": "b"}'.encode()),
        ("array.json", '\ufeff [{"text": "é"},\n {"text": "b"}]'.encode()),
        ("packed.jsonl.gz", gzip.compress('{"text": "é"}\n{"text": "b"}\n'.encode())),
    ],
)
def test_other_ways_to_save_the_same_records(memory, load, tmp_path, texts, name, data):
    (tmp_path / name).write_bytes(data)
    assert load(memory, tmp_path / name).said == []
    assert texts() == ["é", "b"]


@pytest.mark.parametrize(
    ("name", "data", "reason", "kept"),
    [
        ("wide.jsonl", '{"text": "a"}'.encode("utf-16"), "not UTF-8", []),
        ("table.dat", b"text,role\na,user\n", "neither JSON Lines nor", []),
        ("pretty.json", b'{\n  "text": "a"\n}', "spread over lines", []),
        ("cut.json", b'[{"text": "a"}, {"te', "item 2", ["a"]),
        ("fake.zip", b"PK", "not a zip file", []),
    ],
)
def test_an_unreadable_file_says_why(memory, load, tmp_path, texts, name, data, reason, kept):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(MemseekError, match=reason):
        load(memory, tmp_path / name)
    assert texts() == kept


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    objects=st.lists(
        st.dictionaries(st.text(), st.text() | st.integers() | st.none(), max_size=3), max_size=5
    ),
    ending=st.sampled_from(["\n", "\r\n", "\r", None]),
    escaped=st.booleans(),
)
def test_whatever_json_writes_is_read_back(tmp_path_factory, objects, ending, escaped):
    lines = [json.dumps(value, ensure_ascii=escaped) for value in objects]
    path = tmp_path_factory.getbasetemp() / "property.json"
    path.write_bytes((ending.join(lines) if ending else f"[{','.join(lines)}]").encode())
    report = Report(say=pytest.fail)
    assert [entry.value for entry in read_objects(path, report)] == objects


def test_the_command_sets_up_a_new_workspace_and_its_status_tells_of_skipped_lines(database_url):
    workspace = Workspace(database_url)
    result = workspace.cli("import", "-", input='{"text": "Ines keeps bees"}\nnonsense\n')
    assert result.returncode == 1
    assert "skipped standard input:2" in result.stderr
    assert f"Imported 1 record for entity me into workspace {workspace.name}; 1 skipped" in result.stdout
    assert workspace.value("select text from search('bees')") == "Ines keeps bees"
    workspace.sql("delete from memseek.workspaces where name = %s", workspace.name)
    workspace.close()


def test_a_comment_above_the_records_costs_only_its_line(memory, load, texts, tmp_path):
    (tmp_path / "noted.jsonl").write_text('// exported on Monday\n{"text": "a"}\n')
    assert load(memory, tmp_path / "noted.jsonl").skipped == 1
    assert texts() == ["a"]
