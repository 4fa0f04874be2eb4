"""Bringing one schema to this release in one transaction: migrate its tables, and replace all else.

What can be replaced in place is, so that most of what users have built on it is never touched.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from psycopg import Rollback, sql
from psycopg.errors import LockNotAvailable
from psycopg.types.json import Jsonb

from memseek import resources
from memseek.catalog import Catalog
from memseek.database.catalogs import Report, apply_catalog, stored_catalog, taken_names
from memseek.database.connections import Connection, connect
from memseek.database.dependents import keeping_dependents
from memseek.database.objects import Object, ask, drop, find_objects, ids, run_all
from memseek.database.release import (
    RELEASE,
    SHARED_SCHEMA,
    Names,
    Scripts,
    engine_scripts,
    read_scripts,
    release_digest,
    run_scripts,
    scope,
)
from memseek.database.schemas import enter_schema, giving_way, installation, is_installed, only_row
from memseek.errors import MemseekError

INSTALL_LOCK = 0x6D656D7365656B  # "memseek"
_FILLS = re.compile(r"^(create materialized view [^;]*(?<! data));", re.MULTILINE)
_NAMESPACES = ("function", "relation")


class Change(NamedTuple):
    """An open transaction inside a schema."""

    connection: Connection
    schema: str
    migrate_to: Callable[[str], None]


@giving_way
def reconcile_shared(url: str, *, keep_unwanted: bool) -> None:
    """`keep_unwanted` leaves the functions that workspaces of the earlier release still call."""
    with changing(url, SHARED_SCHEMA) as change:
        scripts = engine_scripts(SHARED_SCHEMA, {})
        with _replacing(change, scripts, keep_unwanted=keep_unwanted):
            pass


@giving_way
def reconcile_workspace(url: str, workspace: str) -> None:
    with changing(url, workspace) as change:
        connection = change.connection
        if is_installed(connection, workspace):
            return  # Another process came first.
        row = only_row(connection, workspace, "_catalog")
        catalog = stored_catalog(row) if row else None
        with _replacing(change, engine_scripts(workspace, taken_names(catalog))):
            if (row or {}).get("files") != (only_row(connection, workspace, "_catalog") or {}).get("files"):
                raise LockNotAvailable("a publish came first")
            _recompile(connection, workspace, catalog)


@giving_way
def publish_with_engine(url: str, workspace: str, catalog: Catalog, *, dry_run: bool) -> Report:
    """For a catalog that takes one of the engine's names or gives one back, or that an upgrade needs."""
    with (
        changing(url, workspace) as change,
        change.connection.transaction() as attempt,
        _replacing(change, engine_scripts(workspace, taken_names(catalog))),
    ):
        report = apply_catalog(change.connection, workspace, catalog, dry_run=dry_run)
        if not report["loaded"]:
            raise Rollback(attempt)
    return report


@contextmanager
def trying_out(url: str, workspace: str, catalog: Catalog) -> Iterator[Connection]:
    """A workspace with this catalog, which only the connection sees, and only until the end."""
    with changing(url, workspace, exclusive=False) as change:
        with _replacing(change, engine_scripts(workspace, taken_names(catalog))):
            apply_catalog(change.connection, workspace, catalog)
        yield change.connection
        change.connection.rollback()


@contextmanager
def refilling(url: str, workspace: str, catalog: Catalog, revision: str) -> Iterator[Connection]:
    """Make a workspace that holds no records anew. The caller fills its tables, as they were at `revision`."""
    with changing(url, workspace, exclusive=False) as change:
        connection = change.connection
        private = {name for (name,) in ask(connection, "private_tables")}
        tables = find_objects(connection, {"function": set(), "relation": private})
        old = list({found.oid: found for found in (*_installed_objects(change), *tables)}.values())
        with keeping_dependents(connection, workspace, old) if old else nullcontext():
            if old:
                connection.execute("lock table _records")
                if connection.execute("select from _records limit 1").rowcount:
                    detail = (
                        f"workspace {workspace} holds records already, and a whole workspace can only be imported "
                        "into an empty one; name a new one with --workspace"
                    )
                    raise MemseekError("workspace_not_empty", detail, 409)
                drop(connection, old)
            change.migrate_to(revision)
            yield connection
            connection.execute("select pg_advisory_xact_lock(%s)", [INSTALL_LOCK])
            change.migrate_to("head")
            scripts = engine_scripts(workspace, taken_names(catalog))
            _install(change, scripts, resources.declared_names(scripts.values()))
            _recompile(connection, workspace, catalog)


@contextmanager
def changing(url: str, schema: str, *, exclusive: bool = True) -> Iterator[Change]:
    """`exclusive` keeps out changes to other schemas too, whose grants would meet these in schema memseek."""
    # Imported here because they take half a second, and most publishes do not come this way.
    from alembic import command, config, util
    from sqlalchemy import NullPool, create_engine

    with connect(url) as connection:
        connection.autocommit = False
        engine = create_engine("postgresql+psycopg://", creator=lambda: connection, poolclass=NullPool)
        with engine.begin() as transaction:
            connection.execute("select pg_advisory_xact_lock(%s, hashtext(%s))", [INSTALL_LOCK >> 32, schema])
            if exclusive:
                connection.execute("select pg_advisory_xact_lock(%s)", [INSTALL_LOCK])
            _create_schema(connection, schema)
            settings = config.Config()
            settings.set_main_option("script_location", str(resources.MIGRATIONS).replace("%", "%%"))
            settings.attributes.update(
                connection=transaction,
                schema=schema,
                run_scripts=lambda revision: run_scripts(
                    connection, read_scripts(resources.MIGRATIONS / revision / scope(schema))
                ),
            )

            def migrate_to(revision: str) -> None:
                try:
                    command.upgrade(settings, revision)
                except util.CommandError as error:
                    detail = f"schema {schema} needs a migration that Memseek {RELEASE} lacks: {error}"
                    raise MemseekError("database_newer", detail, 409) from error

            yield Change(connection, schema, migrate_to)


def _create_schema(connection: Connection, schema: str) -> None:
    tables = connection.execute("select tablename from pg_tables where schemaname = %s", [schema]).fetchall()
    if tables and ("_installed",) not in tables:
        raise MemseekError("workspace_name", f"schema {schema} holds tables that are not Memseek's", 409)
    # CREATE SCHEMA IF NOT EXISTS would ask for the right to create one even where an administrator has made it.
    if not connection.execute("select from pg_namespace where nspname = %s", [schema]).rowcount:
        connection.execute(sql.SQL("create schema {}").format(sql.Identifier(schema)))
    enter_schema(connection, schema)


@contextmanager
def _replacing(change: Change, scripts: Scripts, *, keep_unwanted: bool = False) -> Iterator[None]:
    """Inside it the engine is this release's, and the catalog has to be installed again."""
    connection, schema = change.connection, change.schema
    declared = resources.declared_names(scripts.values())
    if not installation(connection, schema):
        change.migrate_to("head")
        _install(change, scripts, declared)
        yield
        return

    _lock(connection, _installed_objects(change))
    old = _installed_objects(change)
    _refuse_foreign(schema, [found for found in find_objects(connection, declared) if found not in old])
    compiled = _compiled_names(change)
    with keeping_dependents(connection, schema, old):
        engine = [o for o in old if o.name in declared[o.namespace] or o.name not in compiled[o.namespace]]
        kept = [o for o in engine if keep_unwanted and o.name not in declared[o.namespace]]
        replaced = [found for found in old if found not in kept]
        run_all(connection, [statement for (statement,) in ask(connection, "detach", **ids(replaced))])
        change.migrate_to("head")
        wanted = _rehearse(connection, scripts, declared)
        drop(connection, [o for o in engine if o not in kept and not any(map(o.can_become, wanted))])
        if schema != SHARED_SCHEMA:
            connection.execute(
                "delete from _compiled where name = any (case kind when 'function' then %s else %s end::text[])",
                [list(declared["function"]), list(declared["relation"])],
            )
            connection.execute("update _compiled set digest = '' where kind in ('function', 'view')")
            connection.execute("update _catalog set catalog_hash = ''")
        listed = {key: declared[key] | {o.name for o in kept if o.namespace == key} for key in _NAMESPACES}
        _install(change, scripts, listed)
        yield


def _lock(connection: Connection, objects: list[Object]) -> None:
    """All at once, before any work that a later refusal would waste."""
    views = [found.oid for found in objects if found.kind == "view"]
    connection.execute("select set_config('memseek.views', %s::oid[]::text, true)", [views])
    ask(connection, "lock")


def _installed_objects(change: Change) -> list[Object]:
    """The engine's and the catalog's. Whatever else the schema holds is its users'."""
    if not (installed := installation(change.connection, change.schema)):
        return []
    engine: dict[str, Any] = (
        installed.get("objects")
        or yaml.safe_load(Path(__file__).with_name("first_release.yaml").read_bytes())[scope(change.schema)]
    )
    compiled = _compiled_names(change)
    return find_objects(change.connection, {key: {*engine[key], *compiled[key]} for key in _NAMESPACES})


def _compiled_names(change: Change) -> Names:
    names: Names = {key: set() for key in _NAMESPACES}
    if change.schema != SHARED_SCHEMA:
        for kind, name in change.connection.execute("select kind, name from _compiled"):
            if kind not in ("trigger", "index"):
                names["function" if kind == "function" else "relation"].add(name)
    return names


def _refuse_foreign(schema: str, foreign: list[Object]) -> None:
    if foreign:
        detail = (
            f"schema {schema} was left as it was, because Memseek {RELEASE} needs the name of "
            f"{', '.join(found.target for found in foreign)}. Rename what has it, and run the command again"
        )
        raise MemseekError("upgrade_blocked", detail, 409)


def _rehearse(connection: Connection, scripts: Scripts, declared: Names) -> list[Object]:
    """What the scripts make where nothing is in their way. Only PostgreSQL can tell a view's columns."""
    with connection.transaction(force_rollback=True):
        in_the_way = find_objects(connection, declared)
        run_all(connection, (f"alter {o.kind} {o.target} rename to _earlier_{o.oid}" for o in in_the_way))
        run_scripts(
            connection, {path: _FILLS.sub(r"\1 with no data;", text) for path, text in scripts.items()}
        )
        return find_objects(connection, declared)


def _install(change: Change, scripts: Scripts, objects: Names) -> None:
    connection = change.connection
    run_scripts(connection, scripts)
    connection.execute("delete from _installed")
    connection.execute(
        "insert into _installed (digest, release, objects) values (%s, %s, %s)",
        [release_digest(), RELEASE, Jsonb({key: sorted(names) for key, names in objects.items()})],
    )
    if change.schema != SHARED_SCHEMA:
        connection.execute("select _mend_access()")


def _recompile(connection: Connection, workspace: str, catalog: Catalog | None) -> None:
    if catalog:
        apply_catalog(connection, workspace, catalog, upgrading=True)
    else:
        # Without a catalog there are no records to bring up to date.
        connection.execute("delete from _upgrade_steps")
