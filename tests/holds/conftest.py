from uuid import uuid4

import psycopg
import pytest
from psycopg.rows import dict_row

from tests.support.server import running_server


@pytest.fixture(scope="module")
def http_url(database_url):
    with running_server(database_url) as url:
        yield url


@pytest.fixture(scope="module")
def login(database_url):
    """Makes a login that is held in a workspace, and returns a connection as it."""
    connections = []

    def held_login(ws, entities, **options):
        name = f"{psycopg.conninfo.conninfo_to_dict(database_url)['dbname']}_{uuid4().hex[:8]}"
        ws.sql(f"create role {name} login password 'held'")
        ws.sql("select allow(%s, %s, %s)", name, entities, options.get("read_only"))
        connection = psycopg.connect(
            ws.url, user=name, password="held", autocommit=True, row_factory=dict_row
        )
        connection.execute(f'set search_path = "{ws.name}", public')
        connections.append(connection)
        return connection

    yield held_login
    for connection in connections:
        connection.close()
