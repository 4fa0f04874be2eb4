"""What is made of followed rows: graphs, and a model's cited claims."""

from tests.support.chat import restate, think
from tests.support.tickets import DERIVED

GRAPH = """\
  links: {mode: event, searchable: false, schema: {properties: {subject: string, predicate: string, object: string}}}
  people:
    source: {table: TICKETS.tickets, entity: customer_id}
    text_projection: "{{status}}"
views:
  related: {kind: graph, graph: {edges: links, nodes: TICKETS}}
derivations:
  wire:
    sources: {changed: {collections: [TICKETS]}}
    tasks: [{id: found, use: extract_relations}]
    emit: {collection: links}
"""


def test_links_between_rows_make_a_graph_beside_a_second_collection(follow):
    app = follow(more=GRAPH)
    app.add(1, 2, 3)
    app.sql("update tickets set body = 'Same as [[' || id + 1 || ']]'")
    walk = "select nodes from related('1', entity => '1', depth => 2) order by depth"
    assert app.workspace.column(walk) == [["1", "2"], ["1", "2", "3"]]
    app.sql("delete from tickets where id = 3")
    assert app.workspace.column(walk) == [["1", "2"]]
    assert app.workspace.column("select text from people") == ["open", "open"]


def test_a_claim_cites_its_row_and_goes_with_it(follow, server):
    app = follow(more=DERIVED)
    server.chat = restate
    cited = "select e.key, e.content ->> 'status' as status from notes n, explain(n.id) e where e.depth = 1"
    app.add(1)
    think(app.workspace, server)
    assert app.workspace.sql(cited) == [{"key": "1", "status": "open"}]
    app.sql("update tickets set status = 'closed'")
    assert app.workspace.sql(cited) == []
    think(app.workspace, server)
    assert app.workspace.sql(cited) == [{"key": "1", "status": "closed"}]
    app.sql("delete from tickets")
    think(app.workspace, server)
    assert app.workspace.sql("table notes") == []


def test_a_forgotten_claim_does_not_return_when_its_row_changes_elsewhere(follow, server):
    app = follow(more=DERIVED)
    server.chat = restate
    app.add(1)
    think(app.workspace, server)
    app.workspace.sql("delete from notes")
    app.sql("update tickets set status = 'closed'")
    think(app.workspace, server)
    assert len(server.chat_requests) == 2 and app.workspace.sql("table notes") == []
    app.sql("update tickets set subject = 'The scanner jams'")
    think(app.workspace, server)
    assert "scanner" in app.workspace.value("select text from notes")
