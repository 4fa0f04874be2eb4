"""Unsuitable servers. This one stands in for those that it is not."""

import psycopg
import pytest

from memseek.errors import MemseekError
from tests.support.databases import Workspace, database_on


@pytest.fixture
def w(other_server):
    with database_on(other_server) as url:
        with psycopg.connect(url, autocommit=True) as admin:
            workspace = Workspace(url, "main")
            workspace.admin = admin
            yield workspace
        workspace.close()


def refusal(w):
    for dry_run in (True, False):
        with pytest.raises(MemseekError) as refused:
            w.publish("collections: {notes: {}}", dry_run=dry_run)
        assert refused.value.code == "database_unsuitable"
    assert w.value("select count(*) from pg_namespace where nspname in ('memseek', 'main')") == 0
    return str(refused.value)


def test_an_old_server(w, monkeypatch):
    monkeypatch.setattr(psycopg.ConnectionInfo, "server_version", 150018)
    assert "runs PostgreSQL 15, and Memseek needs 16 or later" in refusal(w)


def test_a_server_without_pgvector(w):
    w.admin.execute(f"alter database {w.admin.info.dbname} set extension_control_path = '/nowhere'")
    assert "Install pgvector 0.8 or later" in refusal(w)


def test_an_old_pgvector(w):
    w.admin.execute(
        "create extension vector; update pg_extension set extversion = '0.7.4' where extname = 'vector'"
    )
    assert "has pgvector 0.7.4, and Memseek needs 0.8 or later" in refusal(w)


def test_a_database_that_is_not_in_utf8(w, other_server):
    w.admin.execute(
        "create database latin encoding 'LATIN1' locale 'C' locale_provider libc template template0"
    )
    latin = Workspace(w.url.replace(w.admin.info.dbname, "latin"), "main")
    assert "encoded in LATIN1" in refusal(latin)
    latin.close()


def test_a_pgvector_whose_vacuum_can_damage_indexes_is_warned_of(w):
    version = w.value("select default_version from pg_available_extensions where name = 'vector'")
    unsound = tuple(map(int, version.split("."))) < (0, 8, 4)
    published = w.cli("publish", "gbrain").stderr
    assert (f"pgvector {version}. Before 0.8.4" in published) == unsound
    assert published.startswith("Database: postgresql://")
    warnings = "select topic from status where state = 'warning'"
    assert w.column(warnings) == []
    w.sql("create index on _vectors using hnsw ((embedding::halfvec(384)) halfvec_ip_ops)")
    assert w.column(warnings) == ["pgvector"] * unsound
