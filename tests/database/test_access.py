import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

from memseek.database.install import install_shared
from memseek.sdk import MemseekError
from tests.support.databases import database_on


@pytest.fixture(scope="module")
def a(publish):
    workspace = publish("gbrain")
    workspace.sql("insert into pages (entity, key, body) values ('me', 'locker', 'The locker code is 5521')")
    return workspace


@pytest.fixture(scope="module")
def b(publish):
    return publish("gbrain")


def test_a_reader_reads_everything_public_and_writes_nothing(a):
    with a.connect("reader") as reader:
        assert (
            reader.execute("select key from search('locker code', entity => 'me')").fetchone()["key"]
            == "locker"
        )
        relations = (
            "select relname from pg_class where relnamespace = %s::regnamespace and relkind in ('v', 'm')"
        )
        for name in a.column(relations + " and relname !~ '^_'", a.name):
            reader.execute(f'select * from "{name}"')
        for statement in (
            "insert into pages (entity, key, body) values ('me', 'x', 'y')",
            "select ingest('[]')",
            "select erase(entity => 'me')",
            "select * from _records",
            "select _ingest('[]')",
        ):
            with pytest.raises(InsufficientPrivilege):
                reader.execute(statement)


def test_a_writer_writes_through_views_only(a):
    with a.connect("writer") as writer:
        writer.execute("insert into pages (entity, key, body) values ('you', 'x', 'y')")
        assert writer.execute("update pages set body = 'z' where entity = 'you'").rowcount == 1
        with pytest.raises(psycopg.Error):
            writer.execute("delete from records")
    assert a.value("select count(*) from records where entity = 'you' and collection = 'pages'") == 2


def test_one_workspace_finds_nothing_of_another(a, b):
    secret = a.value("select id from pages where key = 'locker'")
    assert b.sql("select * from search('locker code 5521', entity => 'me')") == []
    with pytest.raises(MemseekError, match="no record"):
        b.client.record(secret)
    with b.connect("writer") as writer:
        for source in (
            "pages",
            "edges",
            "records",
            "search('locker', entity => 'me')",
            f"explain('{secret}')",
        ):
            with pytest.raises(InsufficientPrivilege):
                writer.execute(f"select * from {a.name}.{source}")


def test_no_function_is_left_to_the_public_or_to_its_callers_search_path(a):
    functions = "select proname from pg_proc where pronamespace = %s::regnamespace and "
    assert a.column(functions + "has_function_privilege('public', oid, 'execute')", a.name) == []
    assert a.column(functions + "prosecdef and coalesce(proconfig::text, '') !~ 'search_path'", a.name) == []


def test_workspaces_of_different_databases_never_share_a_role(database_url):
    def role(url, workspace):
        install_shared(url)
        with psycopg.connect(url) as connection:
            return connection.execute("select memseek.role_name(%s, 'reader')", [workspace]).fetchone()

    with database_on(database_url, name=f"{database_url.rpartition('/')[2]}_b") as other_url:
        assert role(database_url, "b_c") != role(other_url, "c")
