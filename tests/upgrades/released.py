"""The database that release 0.1.0 left behind, and what to compare after upgrading it."""

import lzma
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from memseek import resources
from memseek.local.binaries import postgres_binaries
from tests.support.databases import Workspace, database_on

FIXTURE = Path(__file__).with_name("0.1.0")
WORKSPACES = ("brain", "main", "own", "tasks")
DEFINITIONS = """
with space as (select quote_ident(%s)::regnamespace::oid as id),
relation as (select * from pg_class, space where relnamespace = space.id)
select 'routine ' || p.oid::regprocedure,
    concat(pg_get_functiondef(p.oid), obj_description(p.oid), pg_get_userbyid(proowner),
        array(select unnest(proacl)::text order by 1))
from pg_proc p, space where pronamespace = space.id
union all
select 'relation ' || relname,
    concat(relkind, reloptions, relispopulated, obj_description(oid),
        array(select unnest(coalesce(relacl, acldefault('r', relowner)))::text order by 1),
        case when relkind = 'i' then pg_get_indexdef(oid) else pg_get_viewdef(oid) end)
from relation
union all
select concat('column ', relname, '.', attname),
    concat_ws(' ', format_type(atttypid, atttypmod), attnotnull, nullif(attstattarget, -1),
        col_description(r.oid, attnum))
from relation r join pg_attribute on attrelid = r.oid and attnum > 0 and not attisdropped
union all
select concat('trigger ', relname, '.', tgname), concat(pg_get_triggerdef(t.oid), tgenabled)
from relation r join pg_trigger t on tgrelid = r.oid and not tgisinternal
union all
select concat('constraint ', relname, '.', conname), pg_get_constraintdef(c.oid)
from relation r join pg_constraint c on conrelid = r.oid and contype <> 'n'
"""
RECORDS = """
select id, seq, entity, collection, key, text, content::text, occurred_at, is_current, superseded_by, derived_from
from records order by seq
"""


@contextmanager
def released_database(server):
    """The fixture's URL, with the roles and grants that its own release gives."""
    with database_on(server) as url:
        dump = lzma.decompress((FIXTURE / "database.sql.xz").read_bytes())
        # Not every server has ICU, so the choice is made as the migration made it.
        choice = (resources.MIGRATIONS / "0001/shared/05_collation.sql").read_bytes()
        dump = dump.replace(
            b"CREATE COLLATION memseek.unicode (provider = icu, locale = 'und');",
            b"set search_path = memseek;\n" + choice + b"set search_path = '';",
        )
        psql = [
            postgres_binaries() / "psql",
            "--no-psqlrc",
            "--set=ON_ERROR_STOP=1",
            "--single-transaction",
            url,
        ]
        subprocess.run(psql, input=dump, stdout=subprocess.DEVNULL, check=True)
        for name in WORKSPACES:
            with Workspace(url, name).connect() as connection:
                connection.execute("select _mend_access()")
        yield url


def definitions(w):
    """All that a schema holds but its rows, with the database's name taken out of its roles'."""
    with psycopg.connect(w.url) as connection:
        rows = connection.execute(DEFINITIONS, [w.name]).fetchall()
    database = urlsplit(w.url).path[1:]
    return {name: re.sub(database, "", definition) for name, definition in rows}


def differences(upgraded, fresh):
    ours, theirs = definitions(upgraded), definitions(fresh)
    return {
        key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)
    }
