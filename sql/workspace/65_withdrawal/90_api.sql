-- Correcting and forgetting, with a report of what went along.

create or replace function _report_of(gone bigint[]) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'withdrawn', coalesce(jsonb_agg(jsonb_build_object('id', r.id, 'collection', r.collection, 'key', r.key) order by r.seq)
            filter (where r.ended_by = 'evidence' and not r.tombstone and _follows(r, false)), '[]'),
        'withheld', coalesce(jsonb_agg(r.id order by r.seq) filter (where r.withheld), '[]'))
    from unnest(gone) as given (seq), _record_at(given.seq) as r where _may_read(r.entity)
$$;

-- A dry run does it all and then undoes it, so that its report cannot differ from the real one's. It also has
-- `records`: the first of those that the report names, as they are now.
create or replace function _decide(id uuid, forgetting boolean, text text, content jsonb, dry_run boolean) returns jsonb
language plpgsql as $$
declare
    most_listed constant integer := 100;
    named constant bigint[] := array[(_record(id)).seq];
    report jsonb := jsonb_build_object('id', id);
begin
    perform set_config('memseek.gone', '{}', true);
    if forgetting then
        perform forget(id);
    else
        report := jsonb_build_object('id', correct(id, text, content), 'replaced_id', id);
    end if;
    report := report || _report_of(_without(current_setting('memseek.gone')::bigint[], named));
    perform set_config('memseek.gone', '', true);
    if dry_run is not false then
        raise sqlstate 'MSDRY';
    end if;
    return report;
exception when sqlstate 'MSDRY' then
    return report || jsonb_build_object('id', id, 'records',
        _cards((_seqs_of(jsonb_path_query_array(report, '$.withdrawn[*].id') || (report -> 'withheld')))[:most_listed]));
end $$;

create or replace function api_correct(id uuid, text text default null, content jsonb default null, dry_run boolean default false) returns jsonb
language sql security definer set search_path from current as $$
    select _decide($1, false, $2, $3, $4)
$$;

create or replace function api_forget(id uuid, dry_run boolean default false) returns jsonb
language sql security definer set search_path from current as $$
    select _decide($1, true, null, null, $2)
$$;
