"""Pools whose connections each serve a few workspaces.

A connection keeps the plans of every function that it has run, some 5 MB for an operation and 30 MB for a whole
workspace. PostgreSQL frees them only when it closes, and searches them all for each object that a publish changes.
Making them takes ten times as long as a search. So a call goes to a connection that has its plans, and a
connection that has too many is replaced.
"""

from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from psycopg_pool import AsyncConnectionPool, ConnectionPool

_MOST_FUNCTIONS = 12
# Further functions of a workspace mostly call what these have planned.
_COUNTED_PER_WORKSPACE = 6


class Call(NamedTuple):
    workspace: str
    function: str


class _Plans:
    """What one connection has run."""

    def __init__(self) -> None:
        self.functions: dict[str, set[str]] = {}
        self.size = 0

    def growth(self, call: Call) -> int:
        known = self.functions.get(call.workspace, ())
        return int(call.function not in known and len(known) < _COUNTED_PER_WORKSPACE)

    def unfitness(self, call: Call) -> tuple[bool, int, bool, int]:
        growth = self.growth(call)
        overflows = self.size + growth > _MOST_FUNCTIONS
        return overflows, growth, call.workspace not in self.functions, self.size


class _Affinity:
    def __init__(self) -> None:
        self._plans: WeakKeyDictionary[Any, _Plans] = WeakKeyDictionary()

    def _of(self, connection: Any) -> _Plans:
        return self._plans.get(connection) or self._plans.setdefault(connection, _Plans())

    def put_best_first(self, idle: deque[Any], call: Call) -> None:
        if len(idle) > 1:
            best = min(idle, key=lambda connection: self._of(connection).unfitness(call))
            idle.remove(best)
            idle.appendleft(best)

    def fills(self, connection: Any, call: Call) -> bool:
        """Note the call, and say whether it leaves the connection with no room for another."""
        plans = self._of(connection)
        if not plans.growth(call):
            return False
        plans.functions.setdefault(call.workspace, set()).add(call.function)
        plans.size += 1
        if plans.size > _MOST_FUNCTIONS:
            # The pool replaces it when it comes back, and without the warning that a closed one would bring.
            connection._expire_at = 0
        return plans.size >= _MOST_FUNCTIONS


class AsyncAffinePool(AsyncConnectionPool[Any]):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._affinity = _Affinity()
        super().__init__(*arguments, **options)

    @asynccontextmanager
    async def connection_for(self, call: Call | None) -> AsyncIterator[Any]:
        if call:
            self._affinity.put_best_first(self._pool, call)
        async with self.connection() as connection:
            if call and self._affinity.fills(connection, call):
                self._maybe_grow_pool()
            yield connection


class AffinePool(ConnectionPool[Any]):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._affinity = _Affinity()
        super().__init__(*arguments, **options)

    @contextmanager
    def connection_for(self, call: Call | None) -> Iterator[Any]:
        if call:
            with self._lock:
                self._affinity.put_best_first(self._pool, call)
        with self.connection() as connection:
            if call and self._affinity.fills(connection, call):
                with self._lock:
                    self._maybe_grow_pool()
            yield connection
