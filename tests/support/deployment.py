"""What stands around a database in production: a streaming replica, PgBouncer, and PostgreSQL's own programs."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg
import pytest

from memseek.local.binaries import postgres_binaries
from memseek.local.cluster import server_account
from tests.support.cluster import throwaway_cluster
from tests.support.worker import wait_until

PGBOUNCER_SETTINGS = """
[databases]
* = host={server.hostname} port={server.port} user={server.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
; Each transaction gets another server connection, so whatever relies on a session fails at once.
server_round_robin = 1
min_pool_size = 4
"""


def run_program(name, *arguments, check=True):
    result = subprocess.run(
        [postgres_binaries() / name, *map(str, arguments)], capture_output=True, text=True
    )
    assert not check or (result.returncode, result.stderr) == (0, ""), result.stderr
    return result


def on_port(url, port):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{parts.netloc.rpartition(':')[0]}:{port}").geturl()


@contextmanager
def replica_of(url):
    """Yields the same database's URL on a streaming replica."""
    with TemporaryDirectory() as backup:
        run_program("pg_basebackup", "-d", url, "-D", backup, "-R", "--checkpoint=fast", "--no-sync")
        with throwaway_cluster(copy_of=backup) as replica:
            yield on_port(url, urlsplit(replica.url()).port)


def catch_up(url, replica_url):
    with psycopg.connect(url) as primary, psycopg.connect(replica_url, autocommit=True) as replica:
        # A commit that waits for its flush, so that everything before it is sent too.
        written = primary.execute("select pg_logical_emit_message(true, 'test', '')").fetchone()
        primary.commit()
        wait_until(lambda: replica.execute("select pg_last_wal_replay_lsn() > %s", written).fetchone()[0])


@contextmanager
def pgbouncer_before(url):
    """Yields the same database's URL through PgBouncer in transaction mode."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(PGBOUNCER_SETTINGS.format(server=urlsplit(url), port=port))
        Path(folder).chmod(0o755)
        account = ["--user", account.pw_name] if (account := server_account()) else []
        with subprocess.Popen([program, "--quiet", *account, settings]) as process:
            try:
                wait_until(lambda: _listens(port), seconds=30)
                yield on_port(url, port)
            finally:
                process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
