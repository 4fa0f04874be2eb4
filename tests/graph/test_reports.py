"""Materialized views, their freshness, and SQL views."""

import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.errors import MemseekError

CATALOG = """
collections:
  sales: {schema: {properties: {region: string, amount: integer}}}
views:
  share:
    materialized: true
    sql: select region, 100 * total / sum(total) over () as percent from totals
  totals:
    description: Sales by region.
    materialized: true
    unique_key: [region]
    columns: {total: In euros.}
    sql: select region, sum(amount) as total from sales group by region
  large:
    parameters: {entity: string, regions: string_array, least: {type: integer, default: 10}}
    sql: |
      select entity, amount from sales
      where entity = {{entity}} and region = any({{regions}}) and amount >= {{least}}
  runner:
    sql: select current_user::text as role, count(*) as sales from sales
"""


def sell(workspace, entity, region, amount):
    query = "insert into sales (entity, text, region, amount) values (%s, 'sale', %s, %s)"
    workspace.sql(query, entity, region, amount)


def stale(workspace):
    return workspace.value("select bool_or(stale) from view_freshness")


def test_reports_describe_the_graph_once_refreshed(brain):
    brain.save(maya={"type": "person", "title": "Maya", "body": "Founded [[acme]]."}, acme="x", alone="x")
    workspace = brain.workspace
    assert stale(workspace)
    assert workspace.value("select refresh_views()")
    assert not stale(workspace)
    assert not workspace.value("select refresh_views()")
    assert brain.rows(
        "select node, type, in_degree, degree from graph_nodes where entity = %s order by 1"
    ) == [
        ("acme", "page", 1, 1),
        ("alone", "page", 0, 0),
        ("maya", "person", 0, 1),
    ]
    assert brain.rows("select subject, predicate, object from graph_edges where entity = %s") == brain.edges()
    assert brain.rows(
        "select collection, written, derived from daily_activity where entity = %s order by 1"
    ) == [
        ("edges", 0, 1),
        ("pages", 3, 0),
    ]
    uncommented = """select attname from pg_attribute where attnum > 0 and col_description(attrelid, attnum) is null
        and attrelid = any('{graph_nodes, graph_edges, daily_activity, view_freshness}'::regclass[])"""
    assert workspace.column(uncommented) == []


def test_tick_refreshes_beside_a_reader_and_misses_no_late_commit(publish):
    workspace = publish(CATALOG)
    with workspace.connect() as late, workspace.connect("reader") as reader, reader.transaction():
        reader.execute("select * from totals")
        with late.transaction():
            late.execute("insert into sales (entity, text, region, amount) values ('a', 's', 'north', 3)")
            sell(workspace, "b", "south", 1)
            workspace.sql("select tick()")
            assert workspace.column("select region from totals") == ["south"]
            assert not stale(workspace)
        assert stale(workspace)
    workspace.sql("select refresh_views()")
    assert workspace.column("select percent from share order by region") == [75, 25]
    refreshed = workspace.sql("select * from view_freshness")
    workspace.sql("select tick()")
    assert workspace.sql("select * from view_freshness") == refreshed


def test_sql_views_as_functions_views_and_json(publish, gbrain):
    workspace = publish(CATALOG)
    sell(workspace, "a", "north", 30)
    sell(workspace, "a", "north", 5)
    sell(workspace, "b", "north", 40)
    workspace.sql("select refresh_views()")
    with workspace.connect("reader") as reader:
        assert reader.execute("select amount from large('a', '{north}')").fetchall() == [{"amount": 30}]
        assert reader.execute("select total from totals").fetchall() == [{"total": 75}]
        assert reader.execute("select role from runner").fetchone()["role"].endswith("_query")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute(f"select * from {gbrain.name}.graph_nodes")
    rows = workspace.client.query_view("large", entity="a", regions=["north"], least=1)["rows"]
    assert sorted(row["amount"] for row in rows) == [5, 30]
    assert workspace.client.query_view("totals")["rows"] == [{"region": "north", "total": 75}]
    assert workspace.value("select col_description('totals'::regclass, 2)") == "In euros."

    workspace.sql("create view mine as select total from totals")
    workspace.publish(CATALOG.replace("sum(amount)", "sum(amount * 2)"))
    assert workspace.value("select total from mine") == 150


def test_catalog_sql_cannot_leave_its_role(publish, gbrain):
    workspace = publish(f"""{CATALOG}
  switch: {{sql: "select set_config('role', session_user, true) as role"}}
  peek: {{sql: "select query_to_xml('select * from {gbrain.name}.pages', true, true, '')::text as pages"}}
""")
    for view in ("switch", "peek"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            workspace.sql(f"select * from {view}")
    with pytest.raises(MemseekError, match="SQL"):
        parse_catalog({"catalog.yaml": CATALOG}, trusted=False)


def test_erasure_reaches_every_view_even_a_failing_one(publish):
    workspace = publish(CATALOG)
    sell(workspace, "a", "quokka", 5)
    workspace.sql("select refresh_views()")
    workspace.sql("create materialized view kept as select region from totals")
    sell(workspace, "b", "north", 0)
    assert "kept" in str(workspace.sql("select * from erase(entity => 'a')"))
    assert workspace.column("select region from totals") == ["north"]
    assert workspace.column("select entity from daily_activity") == ["b"]
    assert workspace.value("select error from view_freshness where name = 'share'") == "division by zero"
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        workspace.sql("select * from share")

    sell(workspace, "b", "north", 1)
    workspace.sql("select refresh_views()")
    assert workspace.column("select percent from share") == [100]
    assert not stale(workspace)


def test_erasure_does_not_wait_for_a_reader(publish):
    workspace = publish(CATALOG)
    sell(workspace, "a", "quokka", 5)
    sell(workspace, "b", "north", 1)
    workspace.sql("select refresh_views()")
    with workspace.connect() as reader, reader.transaction():
        assert len(reader.execute("select * from totals").fetchall()) == 2
        workspace.sql("set statement_timeout = '20s'")
        workspace.sql("select * from erase(entity => 'a')")
        assert reader.execute("select region from totals").fetchall() == [{"region": "north"}]
