"""Each search view as two functions: one finds its hits for every interface, and one bears its name and gives rows."""

from collections.abc import Iterator

from memseek.catalog import Catalog
from memseek.catalog.checks.names import LONGEST_SQL_NAME
from memseek.catalog.models.views import View
from memseek.catalog.scopes import searched_collections
from memseek.compiler.columns import Typed, Value
from memseek.compiler.indexes import wanted_indexes
from memseek.compiler.operands import Operands, ShapeVariesError, indented
from memseek.compiler.parameters import (
    SQL_TYPES,
    arguments_sql,
    expectations,
    given_or_default,
    in_call_order,
    read_function,
)
from memseek.compiler.searches import Search
from memseek.compiler.sql import SqlObject, function_body, identifier, literal


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    indexes = []
    for view in catalog.views:
        if view.query is not None:
            operands = Operands(in_call_order(view.parameters))
            try:
                search = None if view.is_faulty else Search(catalog, view.query, operands)
            except ShapeVariesError:
                search = None
            if search and search.structured and (index := search.structured.index(view.name)):
                indexes.append(index)
            yield _hits_function(view, search, operands)
            if view.active:
                yield _public_function(catalog, view)
    yield wanted_indexes(catalog, indexes)


def _hits_function(view: View, search: Search | None, operands: Operands) -> SqlObject:
    parameters = operands.parameters
    interpreted = f"return _interpreted({literal(view.reference)}, {arguments_sql(parameters)});"
    if search is None:
        body = f"begin\n    {interpreted}\nend"
    else:
        expected = [
            *(e for name, p in parameters.items() for e in expectations(p, operands.variable(name))),
            *operands.assumptions,
        ]
        guard = [f"if not ({' and '.join(dict.fromkeys(expected))}) then", indented(interpreted), "end if;"]
        statements = [
            *(guard if expected else []),
            *(f"{variable} := {scope};" for variable, scope in search.scopes.items()),
            *search.statements,
        ]
        declared = [f"    {variable} _scope;" for variable in search.scopes]
        declared += ["    _few bigint[];"] * ("if _few is not null then" in statements)
        body = "\n".join(
            [
                "#variable_conflict use_variable",
                "declare",
                *declared,
                "begin",
                *map(indented, statements),
                "end",
            ]
        )
    arguments = ", ".join(
        f"{identifier(name)} {SQL_TYPES[p.type]} default null" for name, p in parameters.items()
    )
    statement = (
        f"create or replace function {identifier(str(view.hits_function))}({arguments})\n"
        f"returns _hits language plpgsql stable\n{_planning(search)} as {function_body(body)}"
    )
    return SqlObject("function", str(view.hits_function), view.source_file, (statement,))


def _planning(search: Search | None) -> str:
    """A plan that was made while the workspace was tiny must still be right when it is not."""
    structured = search and search.structured
    plan = "custom" if structured and structured.plans_each_call else "generic"
    settings = f"set plan_cache_mode = force_{plan}_plan set enable_seqscan = off set jit = off"
    return settings + (" set enable_sort = off" if structured and structured.reads_in_order else "")


def _columns(catalog: Catalog, view: View) -> dict[str, Typed]:
    """Those of `search`, then the fields that the view asks for, whose each row is, and what of it matched."""
    columns = {
        "id": Typed("uuid", "r.id"),
        "collection": Typed("text", "r.collection"),
        "key": Typed("text", "r.key"),
        "text": Typed("text", "r.text"),
        "content": Typed("jsonb", "memseek.with_text(r.content, r.text)"),
        "occurred_at": Typed("timestamptz", "r.occurred_at"),
        "score": Typed("double precision", "hit.score"),
    }
    query = view.query or {}
    names = query.get("fields") or []
    for collection in searched_collections(catalog, query):
        for name, field in collection.fields.items():
            if name in names and name not in columns and len(name.encode()) <= LONGEST_SQL_NAME:
                columns[name] = Value.of(field.path.split("."), field.type).column("r.")
    columns.setdefault("entity", Typed("text", "r.entity"))
    if "q" in query:
        columns.setdefault("passage", Typed("text", "memseek.passage(r.text, hits.spots -> r.seq::text)"))
        columns.setdefault("relevance", Typed("double precision", "(hit.signals -> 'relevance')::float8"))
        if any((d.inline_plan or {}).get("use") == "extract_relations" for d in catalog.derivations):
            columns.setdefault("edge", Typed("text", "hits.spots #>> array[r.seq::text, '0', '2']"))
    return columns


def _public_function(catalog: Catalog, view: View) -> SqlObject:
    columns = _columns(catalog, view)
    query = (
        f"select {', '.join(value for _, value in columns.values())}\n"
        f"from {identifier(str(view.hits_function))}({given_or_default(view.parameters)}) as hits,\n"
        "    unnest(hits.seqs, hits.scores, hits.signals) with ordinality as hit (seq, score, signals, place),\n"
        "    _record_at(hit.seq) as r\n"
        "order by hit.place"
    )
    returns = ", ".join(f"{identifier(name)} {sql_type}" for name, (sql_type, _) in columns.items())
    return read_function(view, f"table ({returns})", query)
