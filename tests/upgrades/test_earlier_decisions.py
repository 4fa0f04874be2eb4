"""What people decided under release 0.1.0 stands after the upgrade."""

from contextlib import closing

from memseek.database.upgrade import migrate
from tests.support.databases import Workspace
from tests.upgrades.released import released_database


def test_retractions_take_effect_and_loops_are_undone(database_url):
    with released_database(database_url) as url, closing(Workspace(url, "main")) as w:

        def derive(derivation, collection, text, cited, **fields):
            record = {"collection": collection, "entity": "di", "text": text, "derived_from": cited, **fields}
            return w.column("select id::text from _ingest(%s, derived_by => %s)", [record], derivation)

        turn = w.ingest({"collection": "messages", "entity": "di", "text": "I live at Elmweg 5"})
        claim = derive("l1_extract", "memories", "Lives at Elmweg 5", turn)
        derive("scene_synthesis", "scenes", "Home is Elmweg 5", claim, key="home")
        w.sql("""select api_snapshot_artifact('agent_context', '{"entity": "di", "task": "Elmweg"}')""")
        w.ingest({"collection": "memories", "entity": "di", "tombstone": True, "supersedes": claim})
        slot = {"collection": "persona", "entity": "di", "key": "city"}
        head = w.ingest(slot | {"text": "Porto", "occurred_at": "2024-06-01"})
        w.ingest(slot | {"text": "Graz", "occurred_at": "2024-01-01", "supersedes": head})
        assert w.column("select text from persona where entity = 'di'") == []
        stored = w.column("select id from records order by seq")

        migrate(url)
        assert w.column("select id from records order by seq") == stored
        assert w.column("select text from lineage(%s) where is_current", head[0]) == ["Graz"]
        assert "Elmweg" not in w.value("select rendered from agent_context('di', 'Elmweg')")
        assert w.column("select ended_by from history('di', 'scenes', 'home')") == ["evidence"]
        w.sql("select erase(ids => %s)", turn)
        assert w.column("select text from records where text ~ 'Elmweg'") == []
