"""A catalog that was valid in 0.1.0 stays so, whatever names the engine has taken since."""

import json
import re

import pytest

from memseek import resources
from memseek.catalog import load_catalog
from memseek.catalog.checks.names import _built_in
from memseek.database.catalogs import taken_names
from memseek.database.release import engine_scripts

DECLARED = resources.declared_names(engine_scripts("main", {}).values())
NEW = {
    namespace: {name for name in names - _built_in(False)[namespace] if not name.startswith(("_", "api_"))}
    for namespace, names in DECLARED.items()
}
PLAIN = "collections: {notes: {}}"
VIEW = {"kind": "sql", "parameters": {"n": "integer"}, "sql": "select {{n}} as n"}
GREEDY = json.dumps(
    {
        "collections": ["notes", *NEW["relation"]],
        "views": dict.fromkeys(NEW["function"] - NEW["relation"], VIEW),
    }
)


@pytest.mark.parametrize("name", resources.bundled_catalogs())
def test_no_bundled_catalog_takes_one(name):
    assert engine_scripts("main", taken_names(load_catalog(name))) == engine_scripts("main", {})


def test_the_engine_keeps_no_mention_of_a_name_that_it_gave_up():
    code = re.sub(r"--.*|'(?:[^']|'')*'", "", "\n".join(engine_scripts("main", NEW).values()))
    calls = re.findall(rf"(?<![\w.])({'|'.join(NEW['function'])})\s*\(", code)
    reads = re.findall(rf"(?<![\w.])({'|'.join([*NEW['relation'], '_'])})(?:\.\w|\s+as\s*\()", code)
    assert calls + reads == []


def test_a_catalog_takes_every_new_name_and_gives_them_back(publish, entity):
    w = publish(GREEDY)
    assert w.column("select n from forget(n => 3)") == [3]
    (note,) = w.ingest({"collection": "notes", "entity": entity, "text": "I keep wasps"})
    corrected = w.value("select memseek_correct(%s, 'I keep bees')", note)
    w.sql("select memseek_forget(%s)", corrected)
    w.sql("select tick()")
    assert w.sql("select from notes") == w.sql("select from status where topic ~ '^tick'") == []
    assert w.publish(PLAIN, dry_run=True)["publishable"] and w.value("select n from forget(n => 3)") == 3
    w.publish(PLAIN)
    assert w.value(
        "select to_regproc('memseek_forget') is null and to_regprocedure('forget(uuid)') is not null"
    )
