"""Throwaway PostgreSQL clusters for tests and benchmarks, on the binaries that the product uses."""

import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from testing.postgresql import Postgresql

from memseek.local.binaries import postgres_binaries
from memseek.local.cluster import INITDB_OPTIONS, TUNING, server_account

# testing.postgresql cannot start a program under another account, which root has to.
RUN_AS = """#!/bin/sh
exec "{python}" -ISc 'import os, sys
os.chdir("/"); os.setgroups([]); os.setgid({gid}); os.setuid({uid}); os.execv(sys.argv[1], sys.argv[1:])
' "{program}" "$@"
"""


class ThrowawayCluster(Postgresql):
    DEFAULT_BOOT_TIMEOUT = 120
    DEFAULT_KILL_TIMEOUT = 120

    def initialize_database(self):
        if account := server_account():
            for path in (self.base_dir, *Path(self.base_dir).rglob("*")):
                os.chown(path, account.pw_uid, account.pw_gid)
        super().initialize_database()

    def crash(self):
        """Stop with no checkpoint and no flush. `terminate` shuts down cleanly, whatever signal it is given."""
        self.child_process.send_signal(signal.SIGQUIT)
        self.child_process.wait()
        self.child_process = None


def _program(name, wrappers, binaries):
    program = (binaries or postgres_binaries()) / name
    if account := server_account():
        script = RUN_AS.format(python=sys.executable, uid=account.pw_uid, gid=account.pw_gid, program=program)
        program = Path(wrappers, name)
        program.write_text(script)
        program.chmod(0o700)
    return str(program)


@contextmanager
def throwaway_cluster(*, fsync=False, copy_of=None, binaries=None, **settings):
    """A running testing.postgresql cluster, tuned like the managed one; `settings` go to the server.

    `.url()` is its superuser's URL. `.terminate()` and `.start()` restart it on the same port.
    `copy_of` is a data folder to start from, and `binaries` a folder with another PostgreSQL's programs.
    """
    settings = {**TUNING, "max_connections": 200, "fsync": "on" if fsync else "off", **settings}
    with (
        TemporaryDirectory() as wrappers,
        ThrowawayCluster(
            initdb=_program("initdb", wrappers, binaries),
            initdb_args=" ".join([*INITDB_OPTIONS, "--auth=trust", "--no-sync"]),
            copy_data_from=copy_of,
            postgres=_program("postgres", wrappers, binaries),
            postgres_args=" ".join(
                ["-h 127.0.0.1", *(f"-c {name}={value}" for name, value in settings.items())]
            ),
        ) as cluster,
    ):
        yield cluster
