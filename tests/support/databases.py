"""Throwaway databases and workspaces, for tests and benchmarks."""

import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cached_property
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from memseek.catalog import load_catalog, parse_catalog
from memseek.database.publish import publish
from memseek.sdk import SyncMemseekClient
from tests.support.cluster import throwaway_cluster


@contextmanager
def throwaway_server(**cluster_options):
    """The URL of the server in MEMSEEK_TEST_DATABASE_URL, else of a new cluster."""
    if server := os.environ.get("MEMSEEK_TEST_DATABASE_URL"):
        yield server
    else:
        with throwaway_cluster(**cluster_options) as cluster:
            yield cluster.url()


@contextmanager
def throwaway_database(**cluster_options):
    with throwaway_server(**cluster_options) as server, database_on(server) as url:
        yield url


@contextmanager
def database_on(server, name=None):
    name = name or f"t{uuid4().hex[:10]}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"create database {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"drop database {name} with (force)")
            # Newest first: a role cannot go while a grant stands that it made between later ones.
            for (role,) in admin.execute(
                "select rolname from pg_roles where starts_with(rolname, %s) order by oid desc", [name]
            ):
                admin.execute(f'drop role "{role}"')


class Workspace:
    """A workspace as a user sees it from psql, from the SDK and from the command line."""

    def __init__(self, url, name=None):
        self.url = url
        self.name = name or f"w{uuid4().hex[:10]}"

    def publish(self, catalog, **options):
        """Takes YAML text, a mapping of paths to YAML text, a path or a bundled name."""
        if isinstance(catalog, str) and ":" in catalog:
            catalog = {"catalog.yaml": catalog}
        loaded = parse_catalog(catalog, trusted=True) if isinstance(catalog, dict) else load_catalog(catalog)
        return publish(self.url, self.name, loaded, **options)

    def connect(self, role=None):
        """A new autocommit connection with dict rows; `role` is "reader" or "writer"."""
        connection = psycopg.connect(self.url, autocommit=True, row_factory=dict_row)
        if role:
            connection.execute(
                "select set_config('role', memseek.role_name(%s, %s), false)", [self.name, role]
            )
        connection.execute(f'set search_path = "{self.name}", public')
        return connection

    @cached_property
    def connection(self):
        return self.connect()

    @cached_property
    def client(self):
        return SyncMemseekClient(self.url, workspace=self.name)

    def sql(self, query, *parameters):
        """Rows as dicts. A dict, or a list of dicts, is sent as jsonb."""
        adapted = [
            Jsonb(p) if isinstance(p, dict) or (isinstance(p, list) and p and isinstance(p[0], dict)) else p
            for p in parameters
        ]
        cursor = self.connection.execute(query, adapted or None)
        return cursor.fetchall() if cursor.description else []

    def column(self, query, *parameters):
        return [next(iter(row.values())) for row in self.sql(query, *parameters)]

    def value(self, query, *parameters):
        (only,) = self.column(query, *parameters)
        return only

    def ingest(self, *records):
        """The records' ids, as strings."""
        return self.column("select id::text from ingest(%s)", list(records))

    def cli(self, *arguments, env=None, **options):
        """Run `memseek` as a process, on this workspace."""
        settings = {"MEMSEEK_DATABASE_URL": self.url, "MEMSEEK_WORKSPACE": self.name, **(env or {})}
        command = [sys.executable, "-m", "memseek", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, **options)

    def close(self):
        for name in ("connection", "client"):
            if opened := self.__dict__.pop(name, None):
                opened.close()
