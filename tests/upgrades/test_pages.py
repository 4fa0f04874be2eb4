"""Release 0.1.0 read no tags or dates."""

from contextlib import closing
from datetime import UTC, datetime

from memseek.database.reconcile import reconcile_shared
from memseek.database.upgrade import migrate_workspace
from tests.support.databases import Workspace
from tests.upgrades.released import released_database

BODY = "---\ntitle: Harvest\ndate: 2024-09-02\ntags: [farm/bees]\n---\nWith [[maya]]. #honey\n\n- [ ] Label the jars\n"
KEPT = "select id, text, is_current, content -> 'body' from records where collection = 'pages' order by seq"


def test_stored_pages_get_their_tags_and_dates(database_url):
    with released_database(database_url) as url, closing(Workspace(url, "brain")) as w:
        w.sql("insert into pages (entity, key, body) values ('me', 'log', %s)", BODY)
        before = w.sql(KEPT)
        reconcile_shared(url, keep_unwanted=True)
        migrate_workspace(url, "brain")
        assert w.sql(KEPT) == before
        found = w.sql(
            """select * from search('jars', 'me', filter => '{"tags": {"contains_all": ["farm", "honey"]}}')"""
        )
        assert [(hit["key"], hit["occurred_at"]) for hit in found] == [
            ("log", datetime(2024, 9, 2, tzinfo=UTC))
        ]
        assert w.column("select text from page_tasks") == ["Label the jars"]
        w.sql("update pages set body = 'Rained off. #rain' where key = 'log'")
        assert w.sql("select text, tags, tasks from pages where key = 'log'") == [
            {"text": "log\n\nRained off. #rain", "tags": ["rain"], "tasks": None}
        ]
