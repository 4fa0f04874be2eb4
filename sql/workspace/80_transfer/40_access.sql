-- A dump holds neither the server's roles nor, if it is of one schema, the list of workspaces. What a restore leaves
-- amiss shows in `status`, and `memseek migrate` mends it.

create or replace view _unconfined_query_functions as
select p.proname
from pg_class here join pg_namespace n on n.oid = here.relnamespace
join _compiled c on c.kind = 'function'
join pg_proc p on p.proname = c.name::name and p.pronamespace = n.oid
where here.oid = '_compiled'::regclass and p.proargnames[1] = '_catalog_sql'
    and pg_get_userbyid(p.proowner) <> memseek.role_name(n.nspname, 'query');

create or replace view _access_faults as
select fault
from pg_class here join pg_namespace n on n.oid = here.relnamespace
join pg_roles owner on owner.oid = here.relowner
left join memseek.workspaces listed on listed.name = n.nspname
left join pg_roles reader on reader.rolname = memseek.role_name(n.nspname, 'reader'),
lateral (
    select case
        when listed.name is null then 'The workspace is not in this database''s list, so no worker serves it.'
        when listed.reader_role is distinct from reader.rolname
            or reader.oid is null and (owner.rolcreaterole or owner.rolsuper)
            then 'Its roles are missing, or are those of another database.'
        when not has_schema_privilege(reader.oid, n.oid, 'usage')
            or has_function_privilege('public', 'tick()'::regprocedure, 'execute')
            then 'Its grants are missing.'
        when exists (select from _unconfined_query_functions) then 'The catalog''s SQL does not run as its read-only role.'
    end
) as found (fault)
where here.oid = '_compiled'::regclass and fault is not null;

create or replace function _mend_access() returns void
language plpgsql as $$
begin
    perform memseek.register_workspace(current_schema());
    perform _confine_query_function(proname) from _unconfined_query_functions;
    perform memseek.grant_access(current_schema()), _grant_held_access();
end $$;
