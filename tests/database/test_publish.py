from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from memseek.catalog import parse_catalog
from memseek.database import publish as publishing
from memseek.database.upgrade import migrate
from memseek.sdk import MemseekError
from tests.support.databases import Workspace, throwaway_database


def notes(properties="stars: integer, mood: {enum: [good, bad]}", extra=""):
    return f"""
collections:
  - name: notes
    mode: event
    schema:
      properties: {{{properties}}}
{extra}
"""


@pytest.fixture(scope="module")
def filled(publish):
    workspace = publish(notes())
    workspace.ingest({"entity": "ana", "text": "First", "content": {"stars": 3, "place": 7}})
    return workspace


def test_publishing_the_same_catalog_again_touches_nothing(filled):
    before = filled.value("select xmin::text from _catalog")
    assert filled.publish(notes())["verdict"] == "unchanged"
    assert filled.value("select xmin::text from _catalog") == before


@pytest.mark.parametrize(
    ("catalog", "reason"),
    [
        (notes("stars: string, mood: {enum: [good, bad]}"), "stars changes its `type`"),
        (notes("stars: integer, mood: {enum: [good]}"), "mood changes its `enum`"),
        (notes("stars: integer"), "mood is removed"),
        (notes(extra="      required: [mood]"), "mood becomes required"),
        (notes().replace("event", "keyed"), "mode changes"),
        (notes("stars: integer, mood: {enum: [good, bad]}, place: string"), "has place"),
        (notes().replace("notes", "memos"), "leaves it out"),
    ],
)
def test_a_change_that_would_reinterpret_records_is_refused(filled, catalog, reason):
    assert reason in filled.publish(catalog, dry_run=True)["blockers"][0]
    with pytest.raises(MemseekError, match=r"notes@1 holds 1 record") as raised:
        filled.client.catalog.publish_files(files={"catalog.yaml": catalog})
    assert (raised.value.code, raised.value.status_code) == ("catalog_incompatible", 409)
    assert raised.value.payload["compatibility"]["publishable"] is False
    assert filled.column("select stars from notes") == [3]


def test_a_dry_run_says_what_changes_and_keeps_nothing(filled, tmp_path):
    (tmp_path / "catalog.yaml").write_text(notes(extra="  - name: memos"))
    result = filled.cli("publish", tmp_path / "catalog.yaml", "--dry-run")
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "  added collection memos@1")
    assert filled.value("select to_regclass('memos')") is None


def test_a_dry_run_makes_no_workspace(filled):
    missing = Workspace(filled.url)
    assert missing.publish(notes(), dry_run=True)["publishable"]
    assert filled.value("select to_regnamespace(%s)", missing.name) is None


def test_users_views_survive_additions_and_block_removals(publish):
    ws = publish(notes())
    ws.ingest({"entity": "ana", "text": "First", "content": {"stars": 3}})
    ws.sql("create view starred as select text, stars from notes")
    wider = "author: string, stars: integer, mood: {enum: [good, bad, mixed]}"
    ws.publish(notes(wider))
    assert ws.publish(notes(wider))["verdict"] == "unchanged"
    assert ws.sql("select * from starred") == [{"text": "First", "stars": 3}]

    second = notes(wider, "  - {name: notes, version: 2, schema: {properties: {stars: string}}}")
    with pytest.raises(MemseekError, match="view starred is built on notes"):
        ws.publish(second)
    ws.sql("drop view starred")
    ws.publish(second)
    ws.sql("insert into notes (entity, text, stars) values ('ana', 'Second', 'many')")
    assert ws.column("select collection_version from records order by seq") == [1, 2]
    assert ws.column("select stars from notes order by created_at") == ["3", "many"]


def test_writers_lose_nothing_while_catalogs_are_published(publish):
    ws = publish(notes())
    stop = Event()

    def write(entity):
        written = 0
        with ws.connect() as connection:
            while not stop.wait(0.002):
                connection.execute("insert into notes (entity, text) values (%s, 'x')", [entity])
                written += 1
        return written

    with ThreadPoolExecutor(3) as threads:
        writers = [threads.submit(write, entity) for entity in "abc"]
        try:
            added = "stars: integer, mood: {enum: [good, bad]}"
            for n in range(4):
                added += f", extra{n}: string"
                ws.publish(notes(added))
        finally:
            stop.set()
    assert ws.value("select count(*) from notes where extra3 is null") == sum(w.result() for w in writers) > 0


def test_catalog_text_stays_text_in_sql(publish):
    awkward = "it's $body$ \\\\ %s :x \\\"; --"
    ws = publish(
        f"""
collections:
  my-notes.v1:
    description: "{awkward}"
    schema:
      properties: {{"{awkward}": {{type: string, default: "{awkward}"}}, id: integer}}
"""
    )
    ws.sql("""insert into "my-notes.v1" (entity, text, id) values ('ana', 'x', 5)""")
    (row,) = ws.sql('select * from "my-notes.v1"')
    plain = "it's $body$ \\ %s :x \"; --"
    assert (row[plain], row["id"]) == (plain, 5) and row["record_id"]
    assert ws.value("""select obj_description('"my-notes.v1"'::regclass)""") == plain


@pytest.mark.parametrize("name", ["public", "memseek", "pg_x", "information_schema", "Main", 'a"b', "a" * 49])
def test_unusable_workspace_names_are_refused(database_url, name):
    with pytest.raises(MemseekError) as raised:
        Workspace(database_url, name).publish(notes())
    assert raised.value.code == "workspace_name"


def test_a_schema_of_the_users_own_is_left_alone(filled):
    filled.sql("create schema billing create table invoices ()")
    with pytest.raises(MemseekError, match="not Memseek's"):
        Workspace(filled.url, "billing").publish(notes())


def test_an_upload_keeps_the_operators_provider_through_a_migration_and_a_move(tmp_path):
    """Read as the operator's own, these files would send the OpenAI key to another provider."""
    text = """
collections: [notes]
models:
  providers: {openrouter: {api_key_env: OPENAI_API_KEY}}
  aliases: {default: {targets: ["openrouter:small"]}}
"""
    with throwaway_database() as url, closing(Workspace(url)) as workspace:
        publishing.publish(url, workspace.name, parse_catalog({"catalog.yaml": text}, trusted=False))
        assert migrate(url) == []
        assert workspace.cli("export", tmp_path / "all.jsonl").returncode == 0
        with closing(Workspace(url)) as moved:
            assert moved.cli("import", tmp_path / "all.jsonl").returncode == 0
            for kept in (workspace, moved):
                models = kept.value("select spec from _definitions where name = 'models'")
                assert models["aliases"]["default"]["targets"] == ["openai:small"]
