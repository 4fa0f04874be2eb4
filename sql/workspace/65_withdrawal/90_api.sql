-- Correcting and forgetting, with a report of what went along.

-- What a decision about this record could withdraw or withhold.
create or replace function _at_stake(id uuid) returns bigint[]
language plpgsql stable as $$
declare
    named constant bigint[] := array[(_record(id)).seq];
begin
    return _without(_holding(_reached_from(named, false, _with_replaced(named))) || _turns_behind(named) || _echoes_of(named), named);
end $$;

create or replace function _consequences(at_stake bigint[]) returns jsonb
language sql stable as $$
    select jsonb_build_object(
        'withdrawn', coalesce(jsonb_agg(jsonb_build_object('id', r.id, 'collection', r.collection, 'key', r.key) order by r.seq)
            filter (where r.ended_by = 'evidence' and not r.tombstone), '[]'),
        'withheld', coalesce(jsonb_agg(r.id order by r.seq) filter (where r.withheld), '[]'))
    from unnest(at_stake) as given (seq), _record_at(given.seq) as r where _may_read(r.entity)
$$;

create or replace function api_correct(id uuid, text text default null, content jsonb default null) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    at_stake constant bigint[] := _at_stake(id);
    correction constant uuid := correct(id, text, content);
begin
    return jsonb_build_object('id', correction, 'replaced_id', id) || _consequences(at_stake);
end $$;

create or replace function api_forget(id uuid) returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    at_stake constant bigint[] := _at_stake(id);
begin
    perform forget(id);
    return jsonb_build_object('id', id) || _consequences(at_stake);
end $$;
