-- Which old collection versions a catalog still has to declare.

create or replace function api_prune() returns jsonb
language sql stable security definer set search_path from current as $$
    select _require_catalog(), _require_unheld('counting the records of old versions');
    select jsonb_build_object('workspace', current_schema(), 'candidates', array(
        select jsonb_build_object(
            'kind', d.kind, 'name', d.name, 'version', d.version, 'stored_rows', stored, 'safe_to_delete', stored = 0)
        from _definitions d, lateral (
            select count(*) from _records r where r.collection = d.name and r.collection_version = d.version
        ) as counted (stored)
        where d.kind = 'collection' and not d.active order by d.name, d.version))
$$;

comment on function api_prune is
    'The inactive collection versions. One that holds no records can be left out of the next publish. Changes nothing.';
