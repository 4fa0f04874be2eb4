"""Graph views, backlinks, the anchor boost and `memseek graph`."""

import json

import psycopg
import pytest

from memseek.errors import MemseekError

PAGES = {
    "people/maya": "# Maya Chen\nMaya founded [[acme]] and knows [[omar]].",
    "people/omar": "Omar works at [[acme]].",
    "companies/acme": "Acme thanks [[maya]].",
    "notes/alone": "Links to [[nowhere]] and to [[alone]].",
}
WEIGHTED = """
collections:
  ties: {schema: {properties: {source: string, target: string, relation: string, strength: number}}}
views:
  walk:
    graph: {edges: ties, subject: source, object: target, predicate: relation, weight: strength}
"""


def paths(brain, arguments):
    rows = brain.rows(f"select nodes from graph_query(entity => %s, {arguments})")
    return [" ".join(node.split("/")[-1] for node in nodes) for (nodes,) in rows]


def test_direction_depth_and_predicates(brain):
    brain.save(PAGES)
    assert paths(brain, "seed => 'people/maya'") == ["maya acme", "maya omar"]
    assert paths(brain, "seed => 'Maya Chen', depth => 4") == ["maya acme", "maya omar", "maya omar acme"]
    assert paths(brain, "seed => 'companies/acme', direction => 'in'") == ["acme maya", "acme omar"]
    both = "seed => 'people/maya', direction => 'both', depth => 2, predicates => '{founded, works_at}'"
    assert paths(brain, both) == ["maya acme", "maya acme omar"]
    assert paths(brain, "seed => 'nobody'") == []


def test_a_cut_is_reported_only_when_there_is_one(brain):
    keys = [f"p{number}" for number in range(12)]
    brain.save(dict.fromkeys(keys, " ".join(f"[[{key}]]" for key in keys)))
    query = """select count(*), bool_and(truncated)
        from graph_query(entity => %s, seed => 'p0', depth => %s, "limit" => %s)"""
    assert brain.rows(query, 1, 11) == [(11, False)]
    assert brain.rows(query, 2, 11) == [(11, True)]
    assert brain.rows(query, 10, 500) == [(500, True)]


def test_the_sdk_gets_cited_paths_and_orphans(brain):
    maya, *_ = brain.save(PAGES)
    client = brain.workspace.client
    result = client.query_view("graph_query", entity=brain.entity, seed="people/maya", predicates=["founded"])
    ((path,), (edge,)) = result["paths"], result["citations"]
    assert (path["depth"], path["edge_ids"], path["citations"]) == (1, [edge["id"]], [maya])
    assert (edge["subject"], edge["predicate"], edge["object"]) == (
        "people/maya",
        "founded",
        "companies/acme",
    )
    assert (result["nodes"], result["truncated"]) == (["companies/acme", "people/maya"], False)
    orphans = client.query_view("orphan_pages", entity=brain.entity)["orphans"]
    assert [orphan["key"] for orphan in orphans] == ["notes/alone"]


@pytest.mark.parametrize("arguments", [{"depth": 0}, {"direction": "up"}, {"predicates": ["fonded"]}, {}])
def test_bad_arguments_are_refused(brain, new_brain, arguments):
    brain.save(PAGES)
    new_brain().save(PAGES)
    entity = {"entity": brain.entity} if arguments else {}
    with pytest.raises(MemseekError, match=next(iter(arguments), "there are several entities")):
        brain.workspace.client.query_view("graph_query", seed="people/maya", **entity, **arguments)


def test_a_reader_sees_the_graph_that_a_writer_makes(brain):
    with brain.workspace.connect("writer") as writer:
        insert = "insert into pages (entity, key, body) values (%s, %s, %s)"
        writer.execute(insert, [brain.entity, "a", "[[b]] [[c]]\n## Facts\n- one"])
        writer.execute(insert, [brain.entity, "b", "x"])
    with brain.workspace.connect("reader") as reader:
        for source in (
            "graph_query(entity => %s, seed => 'a')",
            "backlinks(%s, 'b')",
            "unresolved_links where entity = %s",
            "page_facts where entity = %s",
        ):
            assert len(reader.execute(f"select * from {source}", [brain.entity]).fetchall()) == 1


def test_orphans_and_backlinks_follow_edits(brain):
    brain.save(PAGES)
    assert brain.rows("select subject, predicate from backlinks(%s, 'companies/acme')") == [
        ("people/maya", "founded"),
        ("people/omar", "works_at"),
    ]
    brain.delete("companies/acme")
    brain.save({"people/maya": "Alone."})
    assert brain.rows('select key, truncated from orphan_pages(entity => %s, "limit" => 2)') == [
        ("notes/alone", True),
        ("people/maya", True),
    ]


@pytest.mark.parametrize("near", ["one", "two"])
def test_an_anchor_lifts_its_neighbours(brain, near):
    twin = {"title": "Prices", "body": "Pricing notes"}
    brain.save(one=twin, two=twin, start=f"[[{near}]]")
    assert brain.rows("select key from search('pricing', entity => %s, anchor => 'start')")[0] == (near,)
    assert brain.rows("select key from gbrain_search('pricing', entity => %s, anchor => 'start')")[0] == (
        near,
    )


def test_any_collection_can_be_a_weighted_graph(publish):
    workspace = publish(WEIGHTED.split("views:")[0])
    insert = "insert into ties (entity, key, text, source, target, relation, strength) values "
    workspace.sql(
        insert + "('e', '1', 't', 'a', 'b', 'causes', 0.5), ('e', '2', 't', 'b', 'c', 'causes', 0.5)"
    )
    workspace.publish(WEIGHTED)
    workspace.sql(
        insert + "('e', '3', 't', 'a', 'd', 'causes', 0.1), ('e', '4', 'no ends', null, null, null, 1)"
    )
    assert workspace.column("select weight from walk('a', depth => 2)") == [0.5, 0.1, 0.25]
    assert workspace.column("select weight from walk('a', depth => 2, min_weight => 0.5)") == [0.5, 0.25]
    workspace.sql("update ties set strength = 1 where key = '1'")
    workspace.sql("delete from ties where key = '3'")
    assert workspace.column("select weight from walk('a', depth => 2)") == [1, 0.5]
    with pytest.raises(psycopg.Error, match="1,024 bytes"):
        workspace.sql(insert + "('e', '5', 't', 'a', repeat('x', 2000), 'causes', 1)")


def test_the_command_draws_the_graph(brain):
    brain.save(PAGES | {'say "hi"': "[[omar]]"})

    def draw(*arguments):
        return brain.workspace.cli("graph", "--entity", brain.entity, *arguments)

    assert draw("omar", "--depth", "2", "--predicate", "works_at", "--predicate", "founded").stdout == (
        "people/omar\n└─ works_at → companies/acme\n   └─ ← founded people/maya\n"
    )
    assert '"say \\"hi\\"" -> "people/omar" [label="mentions"];' in draw("--format", "dot").stdout
    assert '["say #34;hi#34;"]' in draw("--format", "mermaid").stdout
    assert json.loads(draw("--json", "--limit", "1").stdout)["truncated"]


def test_orphans_are_found_among_many_nodes_with_and_without_keys(publish):
    workspace = publish("""
collections:
  things: {}
  links: {mode: event, schema: {properties: {subject: string, predicate: string, object: string}}}
views:
  alone: {kind: graph_orphans, graph: {edges: links, nodes: things}}
""")
    thing = {"collection": "things", "entity": "e", "text": "x"}
    keys = [f"k{number:04}" for number in range(1100)]
    *_, linked, unlinked = workspace.ingest(*({**thing, "key": key} for key in keys), thing, thing)
    link = {**thing, "collection": "links"}
    workspace.ingest(
        *({**link, "content": {"subject": key, "predicate": "p", "object": linked}} for key in keys[1:-1])
    )
    orphans = workspace.client.query_view("alone", entity="e")["orphans"]
    assert [orphan["key"] or orphan["id"] for orphan in orphans] == ["k0000", "k1099", unlinked]
