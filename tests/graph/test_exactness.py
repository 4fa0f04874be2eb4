"""The graph and the facts always equal the current pages."""

import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from tenacity import retry, retry_if_exception_type, stop_after_attempt

KEYS = ["a", "b", "x/a", "x/c", "y/c", "y/index", "x/y/d", "people/e"]
NAMES = ["One", "Two", "c"]
LINKS = [
    *(f"[[{name}]]" for name in [*KEYS, *NAMES, "d", "y", "index"]),
    *(f"[l]({path})" for path in ["a.md", "../a.md", "c.md", "y/d.md", "../y/"]),
    "x/c",
    "people/e",
]
SENTENCES = [
    "Saw {}.",
    "Founded {}.",
    "Never advised {}.",
    "Founded by {}.",
    "{} works at {}.",
    "Started {}.",
    "He advises {}.",
    "\n\nAdvisors: {}, {}\n\n",
]
TYPES = ["meeting", "person", "company"]


def random_page(rng):
    sentences = [rng.choice(SENTENCES).format(*rng.choices(LINKS, k=2)) for _ in range(3)]
    facts = "".join(f"\n- fact {rng.randrange(4)}" for _ in range(rng.randrange(3)))
    page = {"body": " ".join(sentences[: rng.randrange(4)]) + "\n\n## Facts" + facts}
    extras = {"title": rng.choice(NAMES), "aliases": [rng.choice(NAMES)], "type": rng.choice(TYPES)}
    return page | {name: value for name, value in extras.items() if rng.random() < 0.4}


def state(brain):
    cited = "array(select r.key || ' ' || r.is_current from explain(c.id) r where r.depth = 1 order by 1)"
    return {
        "edges": sorted(brain.rows(f"select text, context, {cited} from edges c where entity = %s")),
        "walked": sorted(
            brain.rows("select nodes, predicate from graph_outline(%s)"),
        ),
        "unresolved": brain.unresolved(),
        "facts": brain.facts(),
        "index": brain.rows(f"select content, {cited} from facts c where entity = %s"),
    }


def rebuilt(brain, new_brain):
    """The same pages, written at once to an entity with no history."""
    fresh = new_brain()
    pages = dict(brain.rows("select key, content from pages where entity = %s"))
    if pages:
        fresh.save(pages)
    return state(fresh)


def change_at_random(brain, rng):
    workspace, key = brain.workspace, rng.choice(KEYS)
    slot = {"collection": "pages", "entity": brain.entity, "key": key}
    match rng.choice(
        ["save", "save", "save", "batch", "delete", "retitle", "backfill", "supersede", "erase"]
    ):
        case "save":
            brain.save({key: random_page(rng)})
        case "batch":
            keys = rng.choices(KEYS, k=4)
            workspace.ingest(*(slot | {"key": key, "content": random_page(rng)} for key in keys))
        case "delete":
            brain.delete(key)
        case "retitle":
            query = "update pages set title = %s where entity = %s and key = %s"
            workspace.sql(query, rng.choice(NAMES), brain.entity, key)
        case "backfill":
            workspace.ingest(slot | {"content": random_page(rng), "occurred_at": "2020-01-01T00:00:00Z"})
        case "supersede":
            for (old,) in brain.rows("select id::text from pages where entity = %s and key = %s", key):
                successor = {"collection": "transcripts", "entity": brain.entity, "text": "Gone"}
                workspace.ingest(successor | {"supersedes": [old]})
        case "erase":
            # An edge that is erased by name stays out, so it would differ on purpose.
            ids = brain.rows(
                "select id from records where entity = %s and collection <> 'edges' order by seq"
            )
            if ids:
                workspace.sql("select from erase(ids => %s)", list(rng.choice(ids[-12:])))


@pytest.mark.parametrize("seed", range(4))
def test_any_history_equals_a_rebuild(new_brain, seed):
    rng, brain = random.Random(seed), new_brain()
    for step in range(45):
        change_at_random(brain, rng)
        if step % 5 == 4:
            assert state(brain) == rebuilt(brain, new_brain), step
    before = brain.rows("select id from records where entity = %s and is_current order by seq")
    brain.workspace.sql("select rebuild_derived(entity => %s)", brain.entity)
    assert state(brain) == rebuilt(brain, new_brain)
    edges = brain.rows("select id from edges where entity = %s")
    assert len(set(edges) & set(before)) == len(edges)


@pytest.mark.parametrize("isolation", ["read committed", "repeatable read"])
def test_concurrent_writers_leave_the_graph_exact(brain, new_brain, isolation):
    @retry(retry=retry_if_exception_type(psycopg.errors.SerializationFailure), stop=stop_after_attempt(500))
    def write(connection, key, page):
        if page:
            connection.execute(
                "insert into pages (entity, key, body, title) values (%s, %s, %s, %s)",
                [brain.entity, key, page["body"], page.get("title")],
            )
        else:
            connection.execute("delete from pages where entity = %s and key = %s", [brain.entity, key])

    def writer(number):
        rng = random.Random(number)
        with brain.workspace.connect() as connection:
            connection.execute(f"set default_transaction_isolation = '{isolation}'")
            for _ in range(12):
                key = rng.choice(KEYS[number::4])
                write(connection, key, random_page(rng) if rng.random() < 0.85 else None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(writer, range(4)))
    assert brain.edges()
    assert state(brain) == rebuilt(brain, new_brain)


def test_saving_an_unchanged_page_writes_nothing(brain):
    pages = {"a": "[[b]]\n## Facts\n- one", "b": "x"}
    brain.save(pages)
    before = brain.rows("select id, is_current from records where entity = %s order by seq")
    brain.save(pages)
    assert brain.rows("select id, is_current from records where entity = %s order by seq") == before


def test_editing_a_target_leaves_the_edges_to_it_alone(brain):
    brain.save(a="[[hub]]", hub="x")
    before = brain.rows("select id from edges where entity = %s")
    brain.save(hub="y")
    assert brain.rows("select id from edges where entity = %s") == before != []


def test_retitling_moves_links(brain):
    brain.save(a="[[Old]]", b="[[New]]", c="# Old")
    assert brain.edges() == [("a", "mentions", "c")]
    brain.save(c="# New")
    assert brain.edges() == [("b", "mentions", "c")]
    assert brain.unresolved() == [("a", "Old", "missing")]


def test_links_stay_inside_their_entity(brain, new_brain):
    new_brain().save(b="x")
    brain.save(a="[[b]]")
    assert brain.edges() == []


def test_erasing_a_page_takes_its_key_out_of_other_pages_edges(brain):
    brain.save({"a": "[[Them]]", "people/quokka": "# Them"})
    brain.save(a="Met [[Them]]")
    ids = brain.rows("select id from pages where entity = %s and key = 'people/quokka'")
    brain.workspace.sql("select from erase(ids => %s)", list(ids[0]))
    assert brain.rows("select id from records where entity = %s and text like '%%quokka%%'") == []
    assert brain.unresolved() == [("a", "Them", "missing")]


def test_an_edit_stores_only_the_edges_that_changed(brain):
    brain.save(b="x", c="x", d="x")
    (old,) = brain.save(a="Saw [[b]]. Saw [[c]] with a quokka.")
    kept = brain.rows("select id from edges where entity = %s and object = 'b'")
    (new,) = brain.save(a="Saw [[d]]. Saw [[b]]. Saw [[c]].")
    assert brain.rows("select count(*) from records where entity = %s and collection = 'edges'") == [(4,)]
    cited = "select distinct r.id::text from edges e, explain(e.id) r where e.entity = %s and r.depth = 1"
    assert brain.rows(cited) == [(new,)]
    walked = "select distinct citations::text[] from graph_query(entity => %s, seed => 'a')"
    assert brain.rows(walked) == [([new],)]

    brain.workspace.sql("select from erase(ids => %s::uuid[])", [old])
    assert brain.rows("select id from edges where entity = %s and object = 'b'") == kept
    assert len(brain.edges()) == 3
    assert brain.rows("select id from records where entity = %s and content::text like '%%quokka%%'") == []
