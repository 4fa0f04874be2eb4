import gzip
import stat

import pytest

from memseek.errors import MemseekError
from memseek.importers.archive import export_entity, export_workspace
from memseek.importers.importing import import_path
from tests.support.model_server import ModelServer
from tests.support.worker import drain

TRANSCRIPT = {"collection": "transcripts", "entity": "ana"}
WITH_MODELS = """
models:
  providers: {mock: {base_url: "URL"}}
  aliases: {default: {targets: ["mock:chat"]}}
  embedding: {provider: mock, model: small, dimensions: 16}
collections: {notes: {}, insights: {}}
derivations:
  noting:
    trigger: {write: {collections: [notes]}}
    sources: {new: {kind: changes, collections: [notes]}}
    tasks: [{id: noted, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: insights}
"""
READS = (
    "select * from records order by seq",
    "select id, score from search('who keeps bees', 'ana')",
    "select * from history('ana', 'pages', 'people/ines')",
    "select * from edges order by id",
    "select nodes from graph_query(entity => 'ana', seed => 'people/ines')",
    "select * from graph_nodes order by 1, 2, 3",
)


def page(key, body, entity="ana", **fields):
    return {"collection": "pages", "entity": entity, "key": key, "content": {"body": body}, **fields}


@pytest.fixture(scope="module")
def source(publish):
    workspace = publish("gbrain")
    _, old = workspace.ingest(
        page("people/ines", "Ines keeps wasps.", occurred_at="2024-01-01T00:00:00Z"),
        {**TRANSCRIPT, "text": "I live in Porto \\N\t\u2028", "content": {"n": 0.1, "none": None}},
    )
    workspace.ingest(
        page("people/ines", "Ines keeps bees, and founded [[companies/wax]]."),
        page("companies/wax", "Wax makes candles."),
        page("gone", "Soon retracted."),
        page("other", "Someone else's page.", entity="bo"),
        {
            **TRANSCRIPT,
            "text": "I moved to Graz",
            "supersedes": [old],
            "derived_from": [old],
            "scores": {"a": 7},
        },
    )
    workspace.sql("delete from pages where key = 'gone'")
    drain(workspace)
    workspace.sql("select refresh_views()")
    return workspace


@pytest.fixture(scope="module")
def archive(source, transfer, tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "brain.jsonl.gz"
    transfer(export_workspace, source, path, overwrite=False)
    return path


@pytest.fixture(scope="module")
def restored(publish, transfer, archive):
    workspace = publish("collections: {unrelated: {}}")
    transfer(import_path, workspace, archive)
    return workspace


@pytest.mark.parametrize("query", READS)
def test_a_restored_workspace_reads_the_same(source, restored, query):
    assert restored.sql(query) == source.sql(query)


def test_a_restored_workspace_goes_on_working(restored):
    with restored.connection.transaction(force_rollback=True):
        restored.ingest(page("people/omar", "Omar advises [[companies/wax]]."))
        assert restored.value("select predicate from edges where subject = 'people/omar'") == "advises"
        assert restored.column("select key from search('Omar', 'ana', 1)") == ["people/omar"]


def test_only_unfinished_work_reaches_a_model_again(publish, transfer, tmp_path):
    with ModelServer(chat=lambda request: {"records": [{"text": "Noted", "citations": ["r1"]}]}) as server:
        catalog = WITH_MODELS.replace("URL", server.url)
        first, second = publish(catalog), publish(catalog)
        first.ingest({"collection": "notes", "entity": "ana", "text": "paid for"})
        drain(first)
        first.ingest({"collection": "notes", "entity": "ana", "text": "waiting"})
        transfer(export_workspace, first, tmp_path / "all.jsonl", overwrite=False)
        transfer(import_path, second, tmp_path / "all.jsonl")
        for query in ("select * from runs", "select x.* from insights i, explain(i.id) x"):
            assert second.sql(query) == first.sql(query) != []

        server.embedding_requests.clear()
        drain(second)
    assert [("paid for" in call.prompt, "waiting" in call.prompt) for call in server.chat_requests] == [
        (True, False),
        (False, True),
    ]
    embedded = {text for request in server.embedding_requests for text in request.inputs}
    assert "waiting" in embedded
    assert "paid for" not in embedded


def test_a_workspace_with_records_is_not_overwritten(restored, transfer, archive):
    with pytest.raises(MemseekError, match="holds records already"):
        transfer(import_path, restored, archive)


def test_a_damaged_export_imports_nothing(publish, transfer, archive, tmp_path):
    workspace = publish("gbrain")
    lines = gzip.decompress(archive.read_bytes()).splitlines(keepends=True)
    for damaged in (lines[:-1], [*lines[:-2], lines[-1]], [*lines[:5], b"{oops\n", *lines[6:]]):
        (tmp_path / "damaged.jsonl").write_bytes(b"".join(damaged))
        with pytest.raises(MemseekError, match="cut short or damaged"):
            transfer(import_path, workspace, tmp_path / "damaged.jsonl")
        assert workspace.value("select count(*) from records") == 0


def test_the_file_is_private_and_not_replaced_unasked(source, transfer, archive):
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    with pytest.raises(MemseekError, match="--overwrite"):
        transfer(export_workspace, source, archive, overwrite=False)
    assert list(archive.parent.iterdir()) == [archive]


def test_one_entity_moves_with_its_history(source, publish, transfer, tmp_path):
    path = tmp_path / "ana.jsonl"
    transfer(export_entity, source, path, "ana", overwrite=False)
    target = publish("gbrain")
    assert [transfer(import_path, target, path).written for _ in range(2)] == [7, 0]
    written = """
        select id, key, content, occurred_at, superseded_by, derived_from, scores from records
        where entity = 'ana' and collection in ('pages', 'transcripts') order by seq
    """
    assert target.sql(written) == source.sql(written)
    assert target.column("select predicate from edges") == ["founded"]
    assert target.column("select distinct entity from records") == ["ana"]


def test_the_commands_pipe_into_each_other(source, publish):
    target = publish("gbrain")
    result = target.cli("import", "-", input=source.cli("export", "-").stdout)
    assert result.returncode == 0, result.stderr
    assert target.sql(READS[0]) == source.sql(READS[0])
