-- Everything here can be rebuilt from records. Statement triggers on _records keep it exact, erasure included;
-- foreign keys would cost a query a row. Indexes lead with their most selective column: text has no statistics,
-- and a shared prefix would let the planner take the wrong one.

-- An edge collection, and the properties that hold the parts of an edge.
create table _graphs (
    graph_id integer primary key,
    collection text collate "C" not null,
    fields jsonb not null,
    unique (collection, fields)
);

-- The current records of each graph. Their ids and citations are repeated here, which spares a walk two lookups a step.
create table _edges (
    seq bigint not null,
    weight double precision not null,
    graph_id integer not null,
    entity_id integer not null,
    subject text collate "C" not null,
    object text collate "C" not null,
    predicate text collate "C" not null,
    edge_id uuid not null,
    cited_seqs bigint[] not null,
    primary key (seq, graph_id)
);
create index _edges_out on _edges (subject, entity_id, graph_id, object);
create index _edges_in on _edges (object, entity_id, graph_id, subject);

-- The derivations that run in the writer's transaction, each with the plan that its outputs were made by.
create table _inline_derivations (
    derivation_id integer primary key,
    name text collate "C" not null unique,
    plan jsonb not null
);

-- What each current page answers to. _names_of_page says what the ranks mean.
create table _page_names (
    page_seq bigint not null,
    derivation_id integer not null,
    entity_id integer not null,
    rank integer not null,
    name text collate "C" not null,
    key text collate "C" not null
);
create index _page_names_by_name on _page_names (name, entity_id, derivation_id, rank, key);
create index _page_names_by_page on _page_names (page_seq);

-- The links of each current page, resolved or not.
create table _links (
    page_seq bigint not null,
    derivation_id integer not null,
    entity_id integer not null,
    ordinal integer not null,
    near_rank integer not null,
    loosest_rank integer not null,
    match_rank integer not null,
    -- False for what need not be a page at all: an attachment, or bare text such as and/or.
    expects_page boolean not null,
    subject text collate "C" not null,
    object text collate "C",
    near text collate "C",
    name text collate "C",
    target text not null,
    syntax text not null,
    page_type text,
    predicate text,
    context text not null,
    candidates text[]
);
create index _links_by_ends on _links (subject, entity_id, derivation_id, object);
-- These two find the links whose target a new or lost name could change, and few others.
create index _links_by_name on _links (name, entity_id, derivation_id, match_rank) where name is not null;
create index _links_by_near on _links (near, entity_id, derivation_id) where near is not null and match_rank > near_rank;

create table _facts (
    page_seq bigint not null,
    derivation_id integer not null,
    entity_id integer not null,
    ordinal integer not null,
    page_key text collate "C" not null,
    text text not null
);
create index _facts_in_order on _facts (entity_id, derivation_id, page_key, ordinal, page_seq);
create index _facts_by_page on _facts (page_seq);

-- So that the bounded index can say how many facts it omits without counting them.
create table _fact_counts (
    entity_id integer not null,
    derivation_id integer not null,
    total bigint not null,
    primary key (entity_id, derivation_id)
) with (fillfactor = 50);

alter table _edges alter subject set statistics 0, alter object set statistics 0, alter predicate set statistics 0;
alter table _page_names alter name set statistics 0, alter key set statistics 0;
alter table _links
    alter subject set statistics 0, alter object set statistics 0, alter near set statistics 0,
    alter name set statistics 0, alter target set statistics 0, alter context set statistics 0,
    alter candidates set statistics 0, alter page_type set statistics 0;
alter table _facts alter page_key set statistics 0, alter text set statistics 0;

create type _page_link_ends as (entity_id integer, subject text collate "C", object text collate "C");
create type _page_name as (entity_id integer, name text collate "C", rank integer, key text collate "C");
create type _graph_path as (
    nodes text[], seqs bigint[], predicates text[], weight double precision, edge_ids uuid[], cited_seqs bigint[]
);
create type _derived_event as (cited_seq bigint, text text, content jsonb);
