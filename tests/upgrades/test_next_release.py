"""Releases that do not exist yet: this one's SQL, with a file added that differs from each to the next."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from urllib.parse import urlsplit

import psycopg
import pytest

from memseek import resources
from memseek.database import release
from memseek.database.install import install_shared
from memseek.database.upgrade import migrate
from memseek.errors import MemseekError
from tests.support.databases import Workspace, database_on
from tests.support.worker import wait_until
from tests.upgrades.released import definitions

SQL = resources.SQL
BEFORE = """
create or replace function _half(n bigint) returns bigint language sql immutable as 'select $1 / 2';
create or replace function _shelf(n bigint) returns bigint language sql immutable
    set search_path from current as 'select _half($1)';
create or replace function _tick_old() returns void language sql as '';
create or replace function _on_write() returns trigger language plpgsql as 'begin return null; end';
create or replace trigger goes_away after insert on _records execute function _on_write();
create or replace view _inner as select seq, text from _records;
create or replace view steady as select text from main._inner;
create or replace view reshaped as select entity, text from _records;
create or replace function latest(wanted text) returns table (entity text, text text) language sql stable
    security definer set search_path from current as 'select entity, text from _records where entity = $1';
comment on function latest is 'Before.';
"""
AFTER = """
create or replace function _half(n bigint) returns bigint language sql immutable as 'select $1 / 2 + 100';
create or replace function _shelf(n bigint) returns bigint language sql immutable
    set search_path from current as 'select _half($1)';
create or replace function _tick_new() returns void language sql as '';
create or replace function _on_write() returns trigger language plpgsql as 'begin return new; end';
create or replace view _inner as select text, entity from _records;
create or replace view steady as select text from main._inner;
create or replace view reshaped as select seq, text, entity from _records;
create or replace function latest(wanted text, most integer default 9)
returns table (seq bigint, text text, entity text) language sql stable
    security definer set search_path from current as 'select seq, text, entity from _records where entity = $1';
comment on function latest is 'After.';
"""
USERS_OBJECTS = """
create role {db}_analyst; create role {db}_guest;
create schema reports authorization {db}_analyst;
grant {db}_main_reader to {db}_analyst;
grant execute on function main.latest to {db}_guest with grant option;
grant select (text) on main.reshaped to {db}_guest;
create table reports.orders (n bigint check (main._half(n) >= 0));
insert into reports.orders values (4);
create index by_bucket on reports.orders (main._shelf(n));
create trigger follow after insert on reports.orders execute function main._on_write();
set role {db}_analyst;
create view reports.anas with (security_barrier) as select * from main.latest('ana');
comment on view reports.anas is 'What Ana said';
comment on column reports.anas.text is '100% hers';
create function reports.said() returns setof reports.anas language sql stable begin atomic table reports.anas; end;
revoke execute on function reports.said from public;
create materialized view reports."Kept Rows" with (fillfactor = 70) as
    select s.text, r.entity from reports.said() s join main.reshaped r using (text);
create unique index one_each on reports."Kept Rows" (text);
create view reports.calm as table main.steady;
grant select on reports.anas to {db}_guest;
grant select (entity) on reports."Kept Rows" to public;
alter default privileges grant select on tables to {db}_guest;
reset role;
alter default privileges in schema reports grant select on tables to {db}_main_writer;
"""


@pytest.fixture
def become(tmp_path, monkeypatch):
    numbers = count()

    def next_release(workspace="", shared=""):
        folder = shutil.copytree(SQL, tmp_path / str(next(numbers)))
        (folder / "workspace/99_next.sql").write_text(workspace)
        (folder / "shared/99_next.sql").write_text(shared)
        monkeypatch.setattr(resources, "SQL", folder)
        release.release_digest.cache_clear()

    yield next_release
    release.release_digest.cache_clear()


@pytest.fixture
def w(database_url, become):
    become(BEFORE, "create or replace function memseek.retired() returns integer return 1;")
    with database_on(database_url) as url, closing(Workspace(url, "main")) as workspace:
        workspace.publish("collections: {notes: {}}")
        workspace.ingest({"entity": "ana", "text": "I keep bees"})
        workspace.database = urlsplit(url).path[1:]
        yield workspace


def refusal(w):
    before = definitions(w)
    with pytest.raises(MemseekError) as raised:
        migrate(w.url)
    assert definitions(w) == before
    return raised.value.detail


def test_only_its_objects_remain_and_all_that_users_built(w, become):
    w.sql(USERS_OBJECTS.format(db=w.database))
    reports = Workspace(w.url, "reports")
    before, untouched = definitions(reports), w.value("select 'reports.calm'::regclass::oid")
    become(AFTER)
    assert migrate(w.url) == ["memseek", "main"]

    ours = " ".join(definitions(w) | definitions(Workspace(w.url, "memseek")))
    assert [ours.count(name) for name in ("latest(", "_tick_old", "_tick_new", "goes_away", "retired")] == [
        1,
        0,
        1,
        0,
        0,
    ]
    after = definitions(reports)
    assert {key for key in before | after if before.get(key) != after.get(key)} == {"relation anas"}
    assert after["relation anas"].partition("SELECT")[0] == before["relation anas"].partition("SELECT")[0]
    for query in ("table reports.anas", "select * from reports.said()", 'table reports."Kept Rows"'):
        assert w.sql(query) == [{"entity": "ana", "text": "I keep bees"}]
    assert w.value("select 'reports.calm'::regclass::oid") == untouched
    guest = f"{w.database}_guest"
    assert w.value(
        "select has_function_privilege(%s, 'latest(text, int)', 'execute with grant option')", guest
    )
    assert w.value("select has_column_privilege(%s, 'reshaped', 'text', 'select')", guest)
    w.sql("set enable_seqscan = off")
    assert w.column("select n from reports.orders where _shelf(n) = 102") == [4]


def test_what_cannot_be_made_again_stops_that_workspace_alone(w, become):
    other = Workspace(w.url, "other")
    other.publish("collections: {notes: {}}")
    w.sql("create view public.numbered as select seq from _inner")
    w.sql("create table public.sizes (n bigint, half bigint generated always as (_half(n)) stored)")
    w.sql("create view taken as select 1")
    w.sql("update memseek.workspaces set release = '0.1.9'")
    changed = AFTER.replace("_half(n bigint)", "_half(n bigint, up boolean default false)")
    become(changed + "create or replace view taken as select 2;")
    assert "needs the name of main.taken" in refusal(w)
    assert w.column("select memseek._workspace_names()") == ["other"]
    w.sql("drop view taken")
    detail = refusal(w)
    assert "view public.numbered: column" in detail and "public.sizes.half" in detail
    assert w.value("select memseek.retired()") == 1
    assert w.column("select fix from status where topic = 'release'") == ["memseek migrate"]
    w.sql("drop view public.numbered; drop table public.sizes")
    assert migrate(w.url) == ["main"]
    assert w.value("select to_regproc('memseek.retired')") is None


def test_a_catalog_that_has_broken_can_be_mended_on_the_way(w, become):
    catalog = """
    collections: {notes: {}}
    views:
      shares: {kind: sql, materialized: true, sql: "select 1 / (2 - count(*)) as share from notes"}
      outside: {kind: sql, sql: "select n from extra"}
    """
    w.sql("create view extra as select 1 as n")
    w.publish(catalog)
    w.ingest({"entity": "ana", "text": "And a goat"})
    become(AFTER)
    assert migrate(w.url) == ["memseek", "main"]
    w.sql("drop view extra")
    become(BEFORE)
    assert "mend its catalog" in refusal(w)
    assert w.publish("collections: {notes: {}}")["loaded"]
    assert "main" not in migrate(w.url)


def test_an_upgrade_that_is_cut_off_can_be_run_again(w, become):
    step = (
        "create or replace function _slow() returns void language sql as 'select pg_advisory_xact_lock(7)';"
    )
    w.sql("insert into _upgrade_steps values ('_slow')")
    waiting = "select pid from pg_locks where locktype = 'advisory' and objid = 7 and not granted"
    for script in (f"{AFTER}{step} select _slow();", f"{AFTER}{step}"):
        become(script)
        w.sql("select pg_advisory_lock(7)")
        with ThreadPoolExecutor(1) as thread:
            migrating = thread.submit(migrate, w.url)
            wait_until(lambda: w.column(f"select pg_terminate_backend(pid) from ({waiting}) w"))
            assert migrating.exception()
        w.sql("select pg_advisory_unlock(7)")
        assert w.column("select text from search('bees', 'ana')") == ["I keep bees"]
        assert "memseek migrate" in w.column("select fix from status")
    assert migrate(w.url) == ["main"]
    assert "memseek migrate" not in w.column("select fix from status")


def test_a_later_release_is_refused_even_with_no_new_migration(w, tmp_path):
    w.sql("update _installed set release = '0.10.0', digest = ''")
    assert f"workspace main was written by Memseek 0.10.0, and this is {release.RELEASE}" in refusal(w)
    assert w.cli("export", tmp_path / "all.jsonl").returncode == 0
    assert "Memseek 0.10.0, and this is" in w.cli("import", tmp_path / "all.jsonl", "-w", "copy").stderr
    w.sql("update memseek._installed set release = '0.10.0', digest = ''")
    with pytest.raises(MemseekError, match=r"this database was written by Memseek 0\.10\.0"):
        install_shared(w.url)


def test_a_worker_of_another_release_gets_no_work(w):
    claim = "select main._claim_jobs('embed', 1, %s, '1 minute')"
    with psycopg.connect(w.url, autocommit=True, application_name="memseek worker") as worker:
        with pytest.raises(psycopg.Error, match=rf"0\.1\.0, and the database of {release.RELEASE}"):
            worker.execute(claim, ["host:1:ab"])
        assert worker.execute(claim, [f"host:1:ab@{release.RELEASE}"]).fetchone()[0]["jobs"]


def test_the_sdk_repeats_a_call_that_waited_out_an_upgrade(w):
    body = """create or replace function api_catalog() returns jsonb language plpgsql
        as 'begin perform pg_advisory_xact_lock(8); return main.%s(); end'"""
    w.sql(f"create function earlier() returns jsonb return '{{}}'::jsonb; {body % 'earlier'}")
    w.sql("select pg_advisory_lock(8)")
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(w.client.call, "catalog")
        wait_until(lambda: w.column("select pid from pg_locks where objid = 8 and not granted"))
        w.sql(f"alter function earlier rename to later; {body % 'later'}")
        w.sql("select pg_advisory_unlock(8)")
        assert call.result() == {}
