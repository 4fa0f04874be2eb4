"""Owners as managed hosts make them: no superuser, and pgvector in a schema that is someone else's."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from memseek.database.upgrade import migrate
from memseek.errors import MemseekError
from tests.operations.lived_in import CATALOG, PLAIN_CATALOG, goes_on_working, move_in, problems, readings
from tests.support.databases import Workspace, database_on
from tests.support.worker import drain


@contextmanager
def hosted(server, attributes, pgvector=True):
    """The owner's workspace, and the administrator's connection."""
    with database_on(server) as url, psycopg.connect(url, autocommit=True) as admin:
        parts = urlsplit(url)
        owner = f"owner_{admin.info.dbname}"
        admin.execute(f"create role {owner} login {attributes}")
        admin.execute(f"grant create on database {admin.info.dbname} to {owner}")
        if pgvector:
            admin.execute('create schema "Extensions"; create extension vector schema "Extensions"')
            admin.execute(f'grant usage on schema "Extensions" to {owner}')
        w = Workspace(parts._replace(netloc=f"{owner}@{parts.hostname}:{parts.port}").geturl(), "main")
        w.owner = owner
        yield w, admin
        w.close()


def test_an_owner_who_may_create_roles(other_server, model, tmp_path):
    with hosted(other_server, "createrole") as (w, admin):
        move_in(w, model)
        w.sql("select refresh_views()")
        as_admin = Workspace(admin.info.dsn, "main")
        assert readings(as_admin, "reader") == readings(w)
        assert w.value("select role_name = memseek.role_name('main', 'query') from runs_as")
        with as_admin.connect("writer") as writer:
            writer.execute("insert into pages (entity, key, text) values ('cy', 'a', 'See [[b]]')")
            writer.execute("update pages set text = 'See [[c]]' where entity = 'cy'")
            writer.execute("select erase(entity => 'cy')")
        for arguments in (["export", "all.jsonl"], ["import", "all.jsonl", "--workspace", "copy"]):
            result = w.cli(*arguments, cwd=tmp_path)
            assert result.returncode == 0, result.stderr
        goes_on_working(w)
        w.sql("select reindex(reset => true)")
        drain(w)
        assert (problems(w), migrate(w.url)) == ([], [])
        assert w.sql("select id from search('honey', entity => 'ana', mode => 'vector')")


def test_an_owner_who_may_not_has_all_but_roles_and_catalog_sql(other_server, model):
    with hosted(other_server, "nocreaterole") as (w, admin):
        move_in(w, model, PLAIN_CATALOG)
        assert readings(w)
        goes_on_working(w)
        assert (problems(w), migrate(w.url)) == ([], [])
        assert not w.value("select has_function_privilege('public', 'tick()', 'execute')")
        with pytest.raises(MemseekError, match=f"ALTER ROLE {w.owner} CREATEROLE"):
            w.publish(CATALOG.replace("URL", model.url))

        admin.execute(f"alter role {w.owner} createrole")
        assert problems(w) == ["memseek migrate"]
        assert w.publish(CATALOG.replace("URL", model.url))["loaded"]
        assert readings(Workspace(admin.info.dsn, "main"), "reader")


def test_an_owner_who_cannot_create_pgvector_is_told_whom_to_ask(other_server):
    with (
        hosted(other_server, "createrole", pgvector=False) as (w, _),
        pytest.raises(MemseekError, match="ask an administrator to run CREATE EXTENSION vector"),
    ):
        w.publish("agent_memory")


def test_an_owner_who_cannot_see_pgvector_is_told_what_to_ask_for(other_server):
    with hosted(other_server, "createrole") as (w, admin):
        admin.execute(f'revoke usage on schema "Extensions" from {w.owner}')
        with pytest.raises(MemseekError, match=f'GRANT USAGE ON SCHEMA "Extensions" TO {w.owner}'):
            w.publish("agent_memory")
