"""A local PostgreSQL at a URL of the user's choice, for walkthroughs that give one."""

from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from memseek.errors import MemseekError
from memseek.local.cluster import DATABASE, SUPERUSER, Cluster
from memseek.local.process import LOOPBACK, is_listening


class ClusterAtPort(Cluster):
    """Its password is as good as the URL's, so it shares nothing with the home's own cluster."""

    @classmethod
    def all_in(cls, home: Path) -> list[Cluster]:
        return [cls(folder) for folder in home.glob("port-*")]

    def open_to(self, port: int, password: str, database: str) -> None:
        self.home.mkdir(0o700, exist_ok=True)
        self._port_file.write_text(str(port))
        self.start()
        with psycopg.connect(
            host=LOOPBACK,
            port=port,
            user=SUPERUSER,
            password=self._password_file.read_text(),
            dbname=DATABASE,
            autocommit=True,
        ) as admin:
            admin.execute(sql.SQL("alter role current_user password {}").format(password))
            self._password_file.write_text(password)
            if not admin.execute("select from pg_database where datname = %s", [database]).rowcount:
                admin.execute(sql.SQL("create database {}").format(sql.Identifier(database)))


def start_at(url: str, home: Path) -> None:
    """See that the URL answers. A server that is already there is left as it is."""
    parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    port = parts.get("port", "5432")
    is_local = parts.get("host") in (LOOPBACK, "localhost") and port.isdigit() and 0 < int(port) < 65536
    if is_local and not is_listening(int(port)):
        if parts.get("user") != SUPERUSER or not parts.get("password"):
            detail = f"to be started here, the database's URL needs the user {SUPERUSER} and a password"
            raise MemseekError("start_failed", detail)
        home.mkdir(0o700, parents=True, exist_ok=True)
        ClusterAtPort(home / f"port-{port}").open_to(
            int(port), parts["password"], parts.get("dbname", SUPERUSER)
        )
    psycopg.connect(url).close()
