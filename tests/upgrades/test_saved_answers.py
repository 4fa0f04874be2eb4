"""Release 0.1.0 kept every saved answer under the entity `answer`."""

from contextlib import closing

from memseek.database.upgrade import migrate
from tests.support.databases import Workspace
from tests.upgrades.released import released_database


def save(w, question, answer, cited, **asked):
    """As that release's worker stored one."""
    request = {"question": question, "save": True, "rewrite": False, **asked}
    result = {"answer": answer, "citations": cited, "gaps": []}
    return w.value("select _save_answer(null, %s, %s)", request, result)


def test_saved_answers_go_to_the_entity_that_asked(database_url):
    with (
        released_database(database_url) as url,
        closing(Workspace(url, "main")) as w,
        closing(Workspace(url, "brain")) as brain,
    ):
        bees, rowing = (
            w.column("select id::text from messages where text ~ %s", word) for word in ("bees", "row")
        )
        saved = [
            save(w, "Hobby?", "Wasps, mostly", bees, entities=["ana"]),
            save(w, "Hobby?", "Apiculture", bees, entities=["ana"]),
            save(w, "Sport?", "Sculling", rowing),
            save(w, "Hobbies?", "Apiculture and sculling", bees + rowing, entities=["ana", "cy"]),
        ]
        page = brain.column("select id::text from pages where key = 'people/maya'")
        save(brain, "Who founded the mill?", "Maya, the entrepreneur", page, entities=["me"])
        assert w.column("select distinct entity from records where id = any (%s)", saved) == ["answer"]

        migrate(url)
        owners = w.sql("select entity, is_current from records where id = any (%s) order by seq", saved)
        assert [tuple(row.values()) for row in owners] == [
            ("ana", False),
            ("ana", True),
            ("cy", True),
            ("answer", True),
        ]
        assert w.column("select text from explain(%s)", saved[1]) == ["Apiculture", "I keep bees in Graz"]

        assert [row["entity"] for row in brain.client.entities()["entities"]] == ["me"]
        assert brain.column("select text from search('entrepreneur', mode => 'text')") == [
            "Maya, the entrepreneur"
        ]
        save(brain, "Who founded the mill?", "Maya and Omar", page, entities=["me"], asker="me")
        assert brain.column("select text from syntheses") == ["Maya and Omar"]

        w.sql("select erase(entity => 'ana')")
        assert w.column("select text from records where id = any (%s)", saved) == ["Sculling"]
