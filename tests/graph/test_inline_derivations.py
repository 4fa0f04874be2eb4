"""Model-free derivations in any catalog: their settings, `use: sql`, and what publishing does."""

import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.errors import MemseekError

COLLECTIONS = """
collections:
  notes: {mode: keyed}
  ties: {mode: event, searchable: false, schema: {properties: {subject: string, predicate: string, object: string}}}
  todos: {schema: {properties: {words: integer}}}
"""
LINKS = """
derivations:
  - name: wire
    sources: {changed: {collections: [notes]}}
    tasks: [{id: links, use: extract_relations, with: %s}]
    emit: {collection: ties}
"""
SQL = """
derivations:
  - name: find_todos
    sources: {changed: {collections: [notes]}}
    tasks: [{id: found, use: sql, with: {query: "%s"}}]
    emit: {collection: todos}
"""
TODOS = (
    "select id as citations, found[1] as text, 4 / length(found[1]) as words "
    "from changed, regexp_matches(text, 'TODO (.*)', 'gn') found; -- one a line"
)
# As the original Memseek's catalogs spell it, with every source, limit and input.
SPELT_OUT = """
derivations:
  - name: wire
    trigger: {write: {collections: [notes], types: [record], statuses: [active], keyed: true}, cooldown_s: 0}
    sources:
      changed: {kind: changes, collections: [notes], keyed: true, max_records: 50, max_tokens: 24000}
      known: {kind: current, collections: [notes], keyed: true, max_records: 64, max_tokens: 12000}
    model: null
    limits: {max_tasks: 1, max_llm_calls: 0, max_visible_records: 114, max_wall_s: 30}
    tasks:
      - id: links
        use: extract_relations
        input: {records: "{{changed.records}}", known_pages: "{{known.records}}"}
        with: {emit_mentions: true}
    emit: {from: "{{links}}", collection: ties, type: edge, max_records: 100}
"""


def save(workspace, **notes):
    return workspace.ingest(
        *({"collection": "notes", "entity": "e", "key": key, "text": text} for key, text in notes.items())
    )


def ties(workspace):
    return sorted(workspace.column("select text from ties"))


def test_publishing_derives_from_stored_records_and_follows_the_settings(publish):
    workspace = publish(COLLECTIONS)
    save(workspace, a="Sie GRÜNDETE [[b]]. She founded [[c]]. She works at [[d]].", b="x", c="x", d="x")
    workspace.publish(COLLECTIONS + LINKS % "{}")
    assert ties(workspace) == ["a founded c", "a mentions b", "a works_at d"]

    settings = r"{emit_mentions: false, predicate_regex_overrides: {started: '\bgründete\b', founded: null}}"
    workspace.publish(COLLECTIONS + LINKS % settings)
    assert ties(workspace) == ["a started b", "a works_at d"]

    workspace.publish(COLLECTIONS)
    assert ties(workspace) == []


def test_limits_on_prompts_do_not_cap_the_corpus(publish):
    workspace = publish(COLLECTIONS + SPELT_OUT)
    save(workspace, **{f"n{number}": f"[[n{(number + 1) % 600}]]" for number in range(600)})
    assert len(ties(workspace)) == 600


def test_a_sql_task_keeps_its_outputs_equal_to_its_sources(publish):
    workspace = publish(COLLECTIONS)
    save(workspace, old="TODO row")
    workspace.publish(COLLECTIONS + SQL % TODOS)
    (note,) = save(workspace, a="TODO call\nTODO pay")
    assert sorted(workspace.column("select text || words from todos")) == ["call1", "pay1", "row1"]
    todo = workspace.value("select id::text from todos where text = 'pay'")
    assert workspace.client.record(todo)["derived_from"] == [note]

    save(workspace, a="TODO pay")
    workspace.sql("delete from notes where key = 'old'")
    assert workspace.column("select text from todos") == ["pay"]

    with pytest.raises(psycopg.Error, match="derivation find_todos: division by zero"):
        save(workspace, a="TODO ")
    with pytest.raises(MemseekError, match="must cite a changed record"):
        workspace.publish(COLLECTIONS + SQL % "select null::uuid as citations, text from changed")
    with pytest.raises(MemseekError, match=r"catalog\.yaml.*txet"):
        workspace.publish(COLLECTIONS + SQL % "select id as citations, txet from changed")


@pytest.mark.parametrize(
    ("derivation", "message"),
    [
        (SQL % "delete from notes", "single SELECT"),
        (SQL % "select id as citations from changed; select 1", "single SELECT"),
        (SQL % "with d as (delete from notes returning id) select id as citations from changed", "only read"),
        (SQL % "select text from changed", "`citations` column"),
        (SQL % "select id as citations from notes", "must read the source `changed`"),
        (SQL % "select id as citations from changed, other.notes", "other.notes"),
        (SQL % "select (id as citations from changed", "syntax error"),
        ((SQL % TODOS).replace("collection: todos", "collection: notes, dynamic_keys: true"), "find_todos"),
        (LINKS % r"{predicate_regex_overrides: {founded: '(a)\1'}}", "back reference"),
        ((LINKS % "{}").replace("collection: ties", "collection: notes"), "events"),
        (
            (LINKS % "{}").replace("relations", "facts").replace(": ties", ": todos, keys: [notes]"),
            "not free",
        ),
    ],
)
def test_mistakes_are_refused_with_their_place(derivation, message):
    with pytest.raises(MemseekError, match=rf"catalog\.yaml:\d+.*{message}"):
        parse_catalog({"catalog.yaml": COLLECTIONS + derivation}, trusted=True)
