"""SQL written in a catalog: one SELECT over the workspace's public views and functions.

These checks give early errors that have a place. What confines the SQL is the role that it runs as.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model
from memseek.catalog.models.views import View

_PARAMETER = re.compile(r"\{\{\s*([a-z][a-z0-9_]*)\s*\}\}")
_MARK = "__parameter_"


@dataclass(frozen=True)
class Select:
    """`columns` is None when the query ends in `*`. `reads` names its `tables` and its functions."""

    text: str
    parameters: frozenset[str]
    columns: frozenset[str] | None
    reads: frozenset[str]
    tables: frozenset[str]

    def with_parameters(self, value_sql: Mapping[str, str]) -> str:
        return _PARAMETER.sub(lambda match: value_sql[match[1]], self.text)


def checked_select(text: str, owner: Model, key: str) -> Select:
    # Imported here because most catalogs hold no SQL.
    import sqlglot
    from sqlglot import exp

    try:
        parsed = sqlglot.parse(_PARAMETER.sub(rf"{_MARK}\1", text), read="postgres")
        tokens = sqlglot.tokenize(text, read="postgres")
    except sqlglot.ParseError as error:
        first = error.errors[0]
        where = f"at {shown(first['highlight'])}, on line {first['line']} of the query"
        owner.fail("schema", f"the SQL has a syntax error {where}", key)
    except sqlglot.TokenError:
        owner.fail("schema", "the SQL has a quote or a comment that does not end", key)
    statements = [s for s in parsed if s is not None and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(query := statements[0], exp.Query):
        owner.fail("schema", "the SQL must be a single SELECT", key)
    if query.find(exp.DML, exp.Into, exp.Lock):
        owner.fail("schema", "the SQL can only read: it cannot write, lock rows or SELECT INTO", key)
    if query.find(exp.Parameter) or any(_MARK in value.name for value in query.find_all(exp.Literal)):
        owner.fail("schema", "write a parameter as {{name}}, outside any quotes", key)

    own = {cte.alias for cte in query.find_all(exp.CTE)}
    tables = set()
    for table in query.find_all(exp.Table):
        if table.db not in ("", "memseek") or (table.name.startswith("_") and table.name not in own):
            name = shown(".".join(filter(None, [table.db, table.name])))
            message = f"the SQL cannot read {name}; it sees this workspace's views, named without a schema"
            owner.fail("reference", message, key)
        if table.name and not table.db and table.name not in own:
            tables.add(table.name.lower())

    end = max(token.end for token in tokens if token.token_type != sqlglot.TokenType.SEMICOLON)
    return Select(
        text=text[: end + 1],
        parameters=frozenset(_PARAMETER.findall(text)),
        columns=None if query.is_star else frozenset(name.lower() for name in query.named_selects),
        reads=frozenset(tables | {call.name.lower() for call in query.find_all(exp.Anonymous)}),
        tables=frozenset(tables),
    )


def in_reading_order(views: Sequence[View]) -> list[tuple[View, Select]]:
    """The SQL views, checked, each after those that it reads."""
    checked = {view.reference: (view, checked_select(view.sql, view, "sql")) for view in views if view.sql}
    active = {view.name: view.reference for view, _ in checked.values() if view.active}
    for view, select in checked.values():
        for name in sorted(select.parameters):
            view.require_known("parameter", name, view.parameters, "sql")
    reads = {
        reference: [active[name] for name in sorted(select.reads) if name in active]
        for reference, (_, select) in checked.items()
    }
    try:
        return [checked[reference] for reference in TopologicalSorter(reads).static_order()]
    except CycleError as error:
        cycle = error.args[1]
        checked[cycle[0]][0].fail("reference", f"SQL views read each other: {' -> '.join(cycle)}", "sql")
