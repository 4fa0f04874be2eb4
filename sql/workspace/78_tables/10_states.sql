-- The application's tables that collections follow, as PostgreSQL's own catalog has them now. Nothing of ours depends
-- on them, so the application can alter or drop them as it likes. These are views because `status` reads them.

-- Each followed table and its partitions. A relation is watched once it has the four statement triggers.
create or replace view _followed_relations as
with recursive tree (collection, trigger_function, relid, is_root, attachment) as (
    select d.name, p.oid, c.oid, true, null::text
    from _definitions d
    join pg_namespace n on n.nspname = (d.spec ->> 'schema')::name
    join pg_class c on c.relnamespace = n.oid and c.relname = (d.spec ->> 'name')::name
    left join pg_proc p on p.proname = (d.spec #>> '{functions,trigger}')::name
        and p.pronamespace = (select relnamespace from pg_class where oid = '_records'::regclass)
    where d.kind = 'table'
    union all
    select collection, trigger_function, inhrelid, false, i.xmin::text from tree join pg_inherits i on inhparent = relid
)
select collection, trigger_function, relid, is_root, triggers.watched, triggers.disabled, triggers.has_row_trigger,
    -- A row of pg_trigger gets a new xmin when the trigger is switched off and on. Unwatched, a partition could be
    -- truncated unseen, which gives it a new file.
    concat_ws(' ', attachment, triggers.versions, case when not triggers.watched then pg_relation_filenode(relid) end)
        as signature
from tree, lateral (
    select count(*) filter (where tgtype & 1 = 0) >= 4, coalesce(bool_or(tgenabled in ('D', 'R')), false),
        coalesce(bool_or(tgtype & 1 = 1), false), string_agg(t.xmin::text, ' ' order by tgname)
    from pg_trigger t where tgrelid = relid and tgfoid = trigger_function
) as triggers (watched, disabled, has_row_trigger, versions);

-- `fault` is why the table cannot be followed. `signature` changes whenever rows may have changed with no trigger fired.
create or replace view _table_states as
select d.name as collection, d.spec, named as table_name, c.oid as relid, nullif(greatest(c.reltuples, 0), 0) as estimated_rows,
    case
        when c.oid is null then format('There is no table %s.', named)
        when c.relkind not in ('r', 'p') then format('%s is not a table.', named)
        when c.relispartition then format('%s is a partition; follow the partitioned table.', named)
        when c.relkind = 'r' and relations.count > 1 then format(
            'Other tables inherit from %s, so its key is not unique.', named)
        when relations.forbidden is not null
            or not (has_table_privilege(us.oid, c.oid, 'select') and has_schema_privilege(us.oid, c.relnamespace, 'usage'))
        then format('Role %1$I may not follow %2$s. Its owner can allow that: GRANT USAGE ON SCHEMA %3$I TO %1$I; '
            'GRANT SELECT, TRIGGER ON %4$s TO %1$I;', us.rolname, named, d.spec ->> 'schema', coalesce(relations.forbidden, named))
        when c.relrowsecurity and not (
            us.rolsuper or us.rolbypassrls or pg_has_role(us.oid, c.relowner, 'usage') and not c.relforcerowsecurity)
        then format('Row-level security hides rows of %s from role %I, which needs BYPASSRLS to follow it.', named, us.rolname)
        when columns.fault is not null then columns.fault
        when d.spec -> 'key' is distinct from (
            select jsonb_agg(attname order by place)
            from pg_constraint, unnest(conkey) with ordinality as k (number, place), pg_attribute
            where conrelid = c.oid and contype = 'p' and attrelid = c.oid and attnum = number)
        then format('The primary key of %s has changed.', named)
        when relations.disabled then format('Memseek''s triggers on %s are disabled; enable them.', named)
    end as fault,
    relations.signature || jsonb_build_object('columns', columns.versions, 'catalog', md5(concat(d.spec, followed.version,
        followed.spec -> 'schema', followed.spec -> 'source', followed.spec -> 'text_projection', followed.spec -> 'defaults',
        followed.spec -> 'default_type'))) as signature
from _definitions d
join _definitions followed on followed.kind = 'collection' and followed.name = d.name and followed.active
join pg_roles us on us.oid = (select relowner from pg_class where oid = '_records'::regclass)
cross join format('%I.%I', d.spec ->> 'schema', d.spec ->> 'name') as named
cross join lateral (
    select count(*), min(relid) filter (where is_root) as root, bool_or(disabled) as disabled,
        -- A partition that comes later gets the row trigger from whoever adds it.
        string_agg((pg_identify_object('pg_class'::regclass, relid, 0)).identity, ', ' order by relid)
            filter (where not has_row_trigger and not has_table_privilege(us.oid, relid, 'trigger')) as forbidden,
        jsonb_object_agg(relid, signature) as signature
    from _followed_relations r where r.collection = d.name
) as relations
left join pg_class c on c.oid = relations.root
cross join lateral (
    select string_agg(a.xmin::text, ' ' order by wanted.key) as versions, min(case
        when a.attname is null then format('%s has no column %I.', named, wanted.key)
        -- A wider type of the same kind is read as before.
        when not (present = declared or array[present, declared] <@ '{pg_catalog.int2, pg_catalog.int4, pg_catalog.int8}'
            or array[present, declared] <@ '{pg_catalog.varchar, pg_catalog.text}')
        then format('Column %I of %s has become %s.', wanted.key, named, format_type(a.atttypid, null)) end) as fault
    from jsonb_each(d.spec -> 'columns') as wanted
    left join pg_attribute a on a.attrelid = c.oid and a.attname = wanted.key::name and not a.attisdropped
    left join pg_type t on t.oid = a.atttypid
    cross join concat(t.typnamespace::regnamespace, '.', t.typname) as present
    cross join jsonb_extract_path_text(wanted.value, 'declared') as declared
) as columns
where d.kind = 'table';

create or replace function _table_faults() returns text[]
language sql stable set search_path from current as $$
    select array(select fault from _table_states where fault is not null order by collection)
$$;

create or replace view untaken_rows as
select collection, key, 'refused' as state, refusal as reason, seen_at as since from _followed_rows where refusal is not null
    and exists (table _unheld)
union all
select collection, key, 'waiting', max(reason), min(since) from _waiting_rows
where key is not null and exists (table _unheld) group by collection, key;

comment on view untaken_rows is
    'The rows of followed tables that their collections lack: refused until the row is mended, or waiting for catch_up().';

create or replace view followed_tables as
select s.collection, s.table_name,
    case when s.fault is not null then 'problem'
        when f.walking is not null or f.signature is distinct from s.signature
            or exists (select from _waiting_rows w where w.collection = s.collection and w.key is null) then 'comparing'
        else 'following' end as state,
    case when f.walking is not null then f.compared end as compared_rows, s.estimated_rows::bigint,
    case when f.walking is not null then f.asked_at end as comparing_since, s.fault as problem
from _table_states s left join _followed_tables f using (collection)
where exists (table _unheld);

comment on view followed_tables is 'Each table that a collection follows, and how far its existing rows have been taken.';

create or replace view _table_findings (topic, state, count, since, detail, command) as
select 'table ' || table_name, case state when 'comparing' then 'waiting' when 'following' then 'ok' else state end,
    compared_rows, comparing_since,
    case state when 'following' then format('Collection %s follows it.', collection)
        when 'comparing' then format('Comparing its rows%s with collection %s.', ' (about ' || estimated_rows || ')', collection)
        else format('%s Collection %s falls behind until the table or the catalog is mended.', problem, collection) end,
    case state when 'comparing' then 'memseek worker --drain' when 'problem' then 'memseek publish MENDED_CATALOG' end
from followed_tables
union all
select 'table ' || table_name, case u.state when 'refused' then 'problem' else u.state end, count(*), min(since),
    format('%s: %s. Keys: %s', case u.state when 'refused' then 'Rows left out' else 'Rows not taken yet' end, reason,
        string_agg(memseek.shown(key), ', ' order by key) filter (where place <= 5)
            || case when count(*) > 5 then '; the view untaken_rows has them all' else '' end),
    case u.state when 'waiting' then 'memseek worker --drain' end
from (
    -- Values are left out of the reason, or each row would make a group of its own.
    select collection, key, state, since, general as reason,
        row_number() over (partition by collection, state, general order by key) as place
    from untaken_rows, regexp_replace(reason, '(?<=: )"([^"\\]|\\.)*"|(?<=it has )\d+', '…', 'g') as general
) as u join _table_states using (collection)
group by table_name, u.state, reason;
