import os
import signal
import socket
import stat
import subprocess
import sys
from urllib.parse import urlsplit

import psycopg
import pytest

from memseek.errors import MemseekError
from memseek.local import binaries
from memseek.local.cluster import Cluster


def one(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        return connection.execute(query).fetchone()[0]


def test_first_starts_at_once_share_one_server(home):
    (home.path / "postgres.new" / "left by an interrupted start").mkdir(parents=True)
    starts = [home.start("url") for _ in range(3)]
    [url] = {start.communicate()[0].strip() for start in starts}
    assert one(url, "select current_database() || ' ' || current_setting('jit')") == "memseek off"


def test_other_users_get_no_way_in(home):
    url = urlsplit(home.cluster.start())
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(f"postgresql://postgres@127.0.0.1:{url.port}/memseek")
    for private in (
        home.path / "postgres.password",
        home.path / "postgres.log",
        home.cluster.data,
        home.folder,
    ):
        assert stat.S_IMODE(private.stat().st_mode) & 0o077 == 0


def test_a_restart_keeps_the_url_and_the_data(home):
    url = home.cluster.start()
    with psycopg.connect(url) as connection:
        connection.execute("create table kept as select 7 as number")
    assert home.cluster.stop()
    assert not home.cluster.stop()
    assert home.cluster.start() == url
    assert home.run("psql", "-Atc", "select number from kept") == "7\n"


def test_a_stale_pid_is_neither_believed_nor_signalled(home):
    home.cluster.start()
    lock_file = home.cluster.data / "postmaster.pid"
    _, *rest = lock_file.read_text().splitlines()
    home.cluster.stop()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        lock_file.write_text("\n".join([str(bystander.pid), *rest]))
        (home.path / "postgres.pid").write_text(str(bystander.pid))
        assert not home.cluster.stop()
        assert one(home.cluster.start(), "select 1") == 1
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_a_killed_server_comes_back(home):
    home.cluster.stop()
    home.cluster.start()
    pid = int((home.path / "postgres.pid").read_text())
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    assert one(home.cluster.start(), "select 1") == 1


def test_a_port_taken_meanwhile_is_given_up(home):
    port = urlsplit(home.cluster.start()).port
    home.cluster.stop()
    with socket.create_server(("127.0.0.1", port)):
        url = home.cluster.start()
    assert urlsplit(url).port != port
    assert one(url, "select 1") == 1


def test_a_server_that_will_not_start_shows_its_log(home):
    home.cluster.start()
    home.cluster.stop()
    settings = home.cluster.data / "postgresql.auto.conf"
    settings.write_text("shared_buffers = plenty\n")
    with pytest.raises(MemseekError, match=r"(?s)postgres\.log.*plenty"):
        home.cluster.start()
    settings.write_text("")


def test_a_configured_url_starts_nothing(home, tmp_path):
    url = "postgresql://someone@localhost/elsewhere"
    assert home.run("url", DATABASE_URL=url, MEMSEEK_HOME=str(tmp_path / "unused")) == url + "\n"
    assert not (tmp_path / "unused").exists()


def test_an_unusable_home_says_what_to_set(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MemseekError, match="MEMSEEK_HOME"):
        Cluster(tmp_path / "file" / "home").start()


def test_a_failed_download_says_what_to_do_and_is_tried_again(tmp_path, monkeypatch):
    for cache in ("site_cache_path", "user_cache_path"):
        monkeypatch.setattr(binaries, cache, lambda name: tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "NO_PROXY", "https_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(MemseekError, match=r"(?s)could not fetch PostgreSQL.*MEMSEEK_DATABASE_URL"):
            binaries.postgres_binaries()
    assert [path.name for path in tmp_path.iterdir()] == ["download.lock"]


def test_old_programs_are_renewed_beside_themselves_and_kept_if_that_fails(tmp_path, monkeypatch):
    def download(prefix, present):
        asked.append(present.name)
        prefix.mkdir()
        if len(asked) == 1:
            raise MemseekError("download_failed", "offline")
        (prefix / ".complete").touch()

    asked = []
    monkeypatch.setattr(binaries, "_cache", lambda: tmp_path)
    monkeypatch.setattr(binaries, "_download", download)
    old = tmp_path / "postgresql-18"
    old.mkdir()
    (old / ".complete").touch()
    os.utime(old / ".complete", (0, 0))
    binaries.renew_binaries()
    binaries.renew_binaries()
    assert (asked, binaries.postgres_binaries()) == (["postgresql-18"], old / "bin")

    next(tmp_path.glob("postgresql-18-*")).rmdir()
    os.utime(old / ".complete", (0, 0))
    binaries.renew_binaries()
    assert binaries.postgres_binaries().parent.name.startswith("postgresql-18-")
    assert old.exists()
