"""A graph that the first release made is read again."""

from memseek.database.reconcile import reconcile_shared
from memseek.database.upgrade import migrate_workspace
from tests.support.databases import Workspace
from tests.upgrades.released import released_database


def test_edges_are_turned_round_and_questions_answered(database_url):
    typed = "select text from edges where entity = 'old' and predicate <> 'mentions' order by 1"
    with released_database(database_url) as url:
        brain = Workspace(url, "brain")
        brain.sql("""insert into pages (entity, key, body) values
            ('old', 'companies/mill', E'---\\nsite: "[[dock]]"\\n---\\nFounded by [[maya]].'),
            ('old', 'people/maya', 'This trick works for [[dock]].'), ('old', 'dock', 'A dock.')""")
        assert brain.column(typed) == ["companies/mill founded people/maya", "people/maya works_at dock"]
        reconcile_shared(url, keep_unwanted=True)
        migrate_workspace(url, "brain")
        assert brain.column(typed) == ["companies/mill site dock", "people/maya founded companies/mill"]
        assert brain.column("select key from search('Who founded the mill?', 'old', k => 1)") == [
            "people/maya"
        ]
        assert brain.column("select plan ? 'outdated' from _inline_derivations") == [False, False]
        brain.close()
