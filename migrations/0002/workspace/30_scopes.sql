drop type _search_scope cascade;

-- Which records a read may return. _scope_of makes one and _in_scope applies it. A null asks for nothing.
create type _scope as (
    entities text[],
    collections text[],
    -- Collection -> the versions of it that count.
    collection_versions jsonb,
    types text[],
    statuses text[],
    keyed boolean,
    keys text[],
    max_depth integer,
    max_chars integer,
    as_of timestamptz,
    occurred_after timestamptz,
    occurred_before timestamptz,
    filter jsonpath,
    -- A filter in the language of `where` that holds wherever `filter` does, by which indexes find the candidates.
    conditions jsonb,
    with_superseded boolean,
    with_tombstones boolean,
    with_withheld boolean,

    -- The rest is what _rank works out, to test fewer records.
    entity_ids integer[],
    -- A list that holds every record in scope, where those are few among the entities' records; else null.
    minority bigint[],
    -- Every indexed record of the entities is in scope, so none needs looking up.
    whole boolean
);
