import psycopg
import pytest


def test_a_filter_applies_before_the_cut(memory):
    memory.write(*["budget budget"] * 400, content={"topic": "work"})
    memory.write(*[f"the household budget for month {n}" for n in range(12)], content={"topic": "home"})
    assert [hit["content"]["topic"] for hit in memory.hits("budget", filter={"topic": "home"})] == [
        "home"
    ] * 10


def test_old_versions_neither_show_nor_crowd_out_current_ones(memory):
    memory.write(
        *[{"key": "plan", "text": f"plan plan {n}"} for n in range(150)], {"key": "plan", "text": "done"}
    )
    memory.write("A long note that mentions a plan once")
    assert memory.find("plan") == ["A long note that mentions a plan once"]


def test_as_of_reads_the_past(memory):
    memory.write({"key": "city", "text": "lives in Porto", "occurred_at": "2024-06-01T00:00:00Z"})
    memory.write({"key": "city", "text": "lives in Graz", "occurred_at": "2024-01-01T00:00:00Z"})
    assert memory.find("lives") == ["lives in Porto"]
    assert memory.find("lives", as_of="2024-03-01") == ["lives in Graz"]


def test_collections_narrow_a_search_and_can_opt_out(memory):
    for collection in ("notes", "turns", "logs"):
        memory.write(f"bees in {collection}", collection=collection)
    assert sorted(memory.find("bees")) == ["bees in notes", "bees in turns"]
    assert memory.find("bees", collections=["turns"]) == ["bees in turns"]


def test_another_entity_changes_neither_hits_nor_scores(memory, new_memory):
    memory.write("The locker code is 5521", "The door code is secret")
    before = memory.hits("locker code")
    new_memory().write(*["locker"] * 200)
    assert memory.hits("locker code") == before
    assert new_memory().find("locker code") == []


def test_recent_lists_the_newest_first(memory):
    memory.write(*({"text": f"day {day}", "occurred_at": f"2024-05-0{day}T00:00:00Z"} for day in (2, 3, 1)))
    assert memory.find(None, mode="recent", k=2) == ["day 3", "day 2"]


def test_the_entity_may_be_left_out_only_while_there_is_one(publish, catalog, new_memory):
    workspace = publish(catalog)
    assert workspace.column("select text from search('bees')") == []
    new_memory(workspace).write("Ines keeps bees")
    assert workspace.column("select text from search('bees')") == ["Ines keeps bees"]
    new_memory(workspace).write("Omar keeps bees")
    with pytest.raises(psycopg.Error, match="several entities"):
        workspace.sql("select * from search('bees')")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be from 1 to 1000"),
        ({"mode": "fuzzy"}, "mode must be hybrid"),
        ({"collections": ["nots"]}, "nots"),
        ({"filter": {"topik": "x"}}, "topik"),
        ({"embedding": "[1,2]"}, "has 2 dimensions"),
    ],
)
def test_a_bad_argument_is_named(memory, options, message):
    with pytest.raises(psycopg.Error, match=message):
        memory.hits("bees", **options)


def test_a_reader_can_search_in_a_read_only_transaction(memory):
    memory.write("Ines keeps bees")
    with memory.workspace.connect("reader") as reader:
        reader.execute("set default_transaction_read_only = on")
        rows = reader.execute("select text from search('bees', %s)", [memory.entity]).fetchall()
    assert rows == [{"text": "Ines keeps bees"}]
