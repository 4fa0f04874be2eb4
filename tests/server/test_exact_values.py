"""What is stored comes back as it was written, through every interface."""

import json
import random
from decimal import Decimal

import pytest

from memseek.sdk import SyncMemseekClient, exact_json

NUMBERS = {"total": "12345678901234567.89", "count": str(10**30 + 1), "tiny": "0." + "0" * 400 + "7"}
CONTENT = "{" + ",".join(f'"{name}":{number}' for name, number in NUMBERS.items()) + "}"
RECORD = '{"collection":"notes","entity":"%s","text":"An anvil","content":%s}'


@pytest.fixture(scope="module")
def ws(serve):
    return serve("collections: {notes: {}}")


def exactly(text):
    return json.loads(text, parse_float=Decimal)


def stored(ws, entity):
    return exactly(ws.value("select (content - 'text')::text from notes where entity = %s", entity))


def test_numbers_over_http(ws, entity):
    reply = ws.http.post("/records", content=f'{{"records":[{RECORD % (entity, CONTENT)}]}}')
    read = ws.http.get(f"/records/{reply.json()['inserted'][0]['id']}")
    assert stored(ws, entity) == exactly(CONTENT)
    assert exactly(read.text)["content"] == exactly(CONTENT) | {"text": "An anvil"}


@pytest.mark.parametrize("over_http", [False, True])
def test_numbers_from_python_and_back(ws, server, entity, over_http):
    with SyncMemseekClient(server if over_http else ws.url, ws.key, workspace=ws.name) as client:
        client.records.ingest(collection="notes", entity=entity, text="An anvil", content=exactly(CONTENT))
        content = client.record(ws.value("select id from notes where entity = %s", entity))["content"]
        client.records.ingest(collection="notes", entity=f"{entity}-copy", content=content)
    assert isinstance(content["total"], float) and str(content["total"]) == NUMBERS["total"]
    assert stored(ws, entity) == stored(ws, f"{entity}-copy") == exactly(CONTENT)


@pytest.mark.parametrize("layout", ["%s\n", "[%s]"])
def test_numbers_from_a_file_and_back(ws, entity, tmp_path, layout):
    (tmp_path / "in.json").write_text(layout % (RECORD % (entity, CONTENT)))
    assert ws.cli("import", tmp_path / "in.json").returncode == 0
    assert stored(ws, entity) == exactly(CONTENT)
    assert NUMBERS["total"] in ws.cli("export", "-", "--entity", entity).stdout


@pytest.mark.parametrize("depth", [101, 300, 1000, 5000])
def test_deep_content_is_refused_by_name(ws, entity, depth):
    content = '{"in":' * depth + "1" + "}" * depth
    reply = ws.http.post("/records", content=f'{{"records":[{RECORD % (entity, content)}]}}')
    assert (reply.status_code, reply.json()["error"]) == (422, "record_too_deep")


def test_any_json_passes_through_unchanged():
    chance = random.Random(0)
    leaves = ['"]}\\"[{"', '"é"', "null", "1.10", "-0.0", "1e400", "9" * 30, "9" * 5000, "[]", "0.1"]
    for _ in range(300):
        text = chance.choice(leaves)
        for _ in range(chance.choice([1, 119, 120, 121, 260, 1200])):
            other = chance.choice([*leaves[:7], "{}"])
            text = chance.choice([f"[{text}]", f"[{other},{text}]", f'{{"a":{text},"]":{other}}}'])
        assert exact_json.write(exact_json.read_input(text)).decode() == text
        with pytest.raises(json.JSONDecodeError):
            exact_json.read_input(f"[{text}")
