"""Every statement of every function, checked against the schema without being run.

Functions are installed unchecked, and PostgreSQL reads a statement only when it first runs. `.ci/run` fetches a
server with plpgsql_check, and names its folder in MEMSEEK_TEST_PLPGSQL_CHECK.
"""

import os
import re
from pathlib import Path

import psycopg
import pytest

from tests.support.cluster import throwaway_cluster
from tests.support.databases import Workspace, database_on
from tests.support.tickets import PARTITIONED, URGENT, Application

PREFIX = os.environ.get("MEMSEEK_TEST_PLPGSQL_CHECK")
pytestmark = pytest.mark.skipif(not PREFIX, reason="needs the server that .ci/fetch-plpgsql-check fetches")

FUNCTIONS = """
    select p.oid, p.oid::regproc::text as name, l.lanname as language, t.*
    from pg_proc p join pg_language l on l.oid = p.prolang
    left join lateral (
        select distinct on (tgoldtable, tgnewtable) tgrelid as relation, tgoldtable as old, tgnewtable as new
        from pg_trigger where tgfoid = p.oid
    ) t on true
    where p.pronamespace in (current_schema()::regnamespace, 'memseek'::regnamespace)
        and (p.prorettype <> 'trigger'::regtype or t.relation is not null)
"""
CHECK = """
    select lineno, level, message from plpgsql_check_function_tb(
        %s::oid::regprocedure, coalesce(%s::oid, 0)::regclass, oldtable => %s, newtable => %s,
        fatal_errors => false, performance_warnings => true)
"""
FAULTY_WARNINGS = "^unused variable|unreachable code|shadows|should be VOLATILE|too (few|many) attributes"
HARMLESS = [
    # Made and dropped by the function itself.
    r"_query_columns: .*_query_shape",
    # Compiled, and reached, only for a catalog that follows a table.
    r"(?!tickets)\w+ \w+: function (_table_rows|_ordered_writes)\(",
]


@pytest.fixture(scope="module")
def url():
    with throwaway_cluster(binaries=Path(PREFIX, "bin")) as cluster, database_on(cluster.url()) as created:
        with psycopg.connect(created) as connection:
            connection.execute("create extension plpgsql_check")
        yield created


def findings(workspace):
    """A function of several triggers reads each one's transition table in a branch of its own."""
    found = {}
    for function in workspace.sql(FUNCTIONS):
        if function["language"] == "sql":
            try:
                workspace.sql("select fmgr_sql_validator(%s)", function["oid"])
            except psycopg.Error as error:
                found[function["oid"]] = {f"{function['name']}: {error.diag.message_primary}"}
            continue
        faults = {
            f"{function['name']}: {row['message']} (line {row['lineno']})"
            for row in workspace.sql(CHECK, *(function[key] for key in ("oid", "relation", "old", "new")))
            if row["level"] == "error" or re.search(FAULTY_WARNINGS, row["message"])
        }
        found[function["oid"]] = found.get(function["oid"], faults) & faults
    return sorted(
        fault
        for faults in found.values()
        for fault in faults
        if not any(re.search(harmless, f"{workspace.name} {fault}") for harmless in HARMLESS)
    )


@pytest.mark.parametrize(
    "catalog",
    ["agent_memory", "gbrain", "task_memory", Path(__file__).parent / "catalog/crm_profile"],
    ids=lambda c: Path(c).name,
)
def test_the_engine_with_a_catalog(url, catalog):
    workspace = Workspace(url)
    workspace.publish(catalog)
    assert findings(workspace) == []
    workspace.close()


def test_a_followed_table_and_that_faults_are_found(url):
    app = Application(Workspace(url, "tickets"), "shop")
    app.create(PARTITIONED)
    app.publish(more=URGENT)
    assert findings(app.workspace) == []
    app.workspace.sql(
        "alter table _waiting_rows rename since to at; alter table _followed_tables rename collection to name"
    )
    assert {"_stays_erased", "catch_up"} <= {fault.partition(":")[0] for fault in findings(app.workspace)}
    app.close()
    app.workspace.close()
