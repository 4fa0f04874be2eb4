"""Building field indexes once a publish has committed, while writers go on."""

import logging
from concurrent.futures import ThreadPoolExecutor, wait

from psycopg import errors

from memseek.database.connections import Connection, connect, function_rows

# A concurrent build waits for every transaction that is older than it, in any workspace.
PATIENCE_SECONDS = 3.0
_POLL_SECONDS = 0.1


def build_field_indexes(url: str, connection: Connection, workspace: str) -> None:
    """What cannot be built now is left to the worker. Reads are right without it, only slower."""
    statements = [
        statement for (statement,) in function_rows(connection, workspace, "_field_index_statements")
    ]
    if not statements:
        return
    # A `lock_timeout` outside a transaction would stay on a pooler's connection, so the wait is watched from here.
    with ThreadPoolExecutor(1) as thread, connect(url) as builder:
        for statement in statements:
            building = thread.submit(builder.execute, statement.encode())
            waited = 0.0
            try:
                while wait([building], _POLL_SECONDS).not_done and waited < PATIENCE_SECONDS:
                    is_waiting = function_rows(connection, workspace, "_index_build_is_waiting")[0][0]
                    waited = waited + _POLL_SECONDS if is_waiting else 0
            finally:
                if not building.done():
                    builder.cancel_safe()
            try:
                building.result()
            except (errors.OperationalError, errors.DuplicateTable, errors.UndefinedTable):
                message = "Indexes of workspace %s wait for other transactions; the worker will finish them"
                logging.getLogger("memseek").warning(message, workspace)
                return
