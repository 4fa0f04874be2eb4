-- Writers wait from here until the publish ends; readers do not. A writer locks a collection's view and then
-- _catalog, so this goes in the same order.
create or replace function _hold_writers() returns void
language plpgsql as $$
declare
    definition text;
begin
    -- LOCK on a view would also lock the tables under it. Restating a trigger locks the view alone.
    for definition in select pg_get_triggerdef(oid) from pg_trigger where tgfoid = '_ingest_staged'::regproc order by tgrelid loop
        execute regexp_replace(definition, '^CREATE', 'CREATE OR REPLACE');
    end loop;
    lock table _catalog in exclusive mode;
end $$;

create or replace function _publish_state() returns jsonb
language plpgsql stable as $$
begin
    return jsonb_build_object(
        'catalog_hash', (select catalog_hash from _catalog),
        'bundled', (select bundled from _catalog),
        'definitions', (select coalesce(jsonb_agg(d), '[]') from _definitions d),
        'columns', (
            select jsonb_object_agg(c.name, array(
                select attname from pg_attribute where attrelid = to_regclass(quote_ident(c.name)) and attnum > 0 order by attnum))
            from _compiled c where c.kind = 'view'));
end $$;

create or replace function _stored_rows() returns jsonb
language sql stable as $$
    select coalesce(jsonb_object_agg(collection || '@' || collection_version, stored), '{}')
    from (select collection, collection_version, count(*) as stored from _records group by 1, 2) counted
$$;

-- A newly declared property may have been in use already, where the schema was open.
create or replace function _first_misfit(collection_name text, version integer, properties text[]) returns text
language sql stable as $$
    select format('record %s has %s', id, violation)
    from _records, _content_violation(collection, collection_version, memseek.with_text(content, text)) as violation
    where collection = collection_name and collection_version = version and content ?| properties and not tombstone
        and violation is not null
    limit 1
$$;

create or replace function _replace_catalog(
    package jsonb, new_hash text, new_files jsonb, is_upload boolean, copy_of text, definitions jsonb
) returns void language sql as $$
    delete from _catalog;
    insert into _catalog (package_name, package_version, catalog_hash, files, uploaded, bundled)
    values (package ->> 'name', package ->> 'version', new_hash, new_files, is_upload, copy_of);
    delete from _definitions;
    insert into _definitions select * from jsonb_populate_recordset(null::_definitions, definitions);
$$;

-- Each feature that keeps state of its own catches up with the new catalog in a function named _published_*.
-- An upgrade shuts out searches too, so there a hook leaves long work to an upgrade step.
create or replace function _finish_publish(upgrading boolean) returns void
language plpgsql as $$
begin
    perform memseek.grant_access(current_schema());
    perform set_config('memseek.upgrading', upgrading::text, true);
    perform _run_hooks('_published_');
end $$;

-- The published catalog always fits the stored records, because no other is let in.
create or replace function api_compatibility() returns jsonb
language sql stable security definer set search_path from current as $$
    select _require_catalog(), _require_unheld('comparing the catalog with the stored records');
    select jsonb_build_object('workspace', current_schema(), 'verdict', 'unchanged', 'publishable', true,
        'stored_rows', _stored_rows(), 'changes', '[]'::jsonb, 'blockers', '[]'::jsonb,
        'rewrites', '[]'::jsonb, 'notes', '[]'::jsonb)
$$;
