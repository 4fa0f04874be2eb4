-- A short id is the start of a record's id. Prompts show it in place of the whole, which costs a model 25 tokens.

create or replace function _ids_starting(digits text) returns setof uuid language sql stable as $$
    select id from _records where id between rpad(digits, 32, '0')::uuid and rpad(digits, 32, 'f')::uuid
$$;

-- The whole id, in the rare case that another starts alike. As a set it becomes part of the caller's plan.
create or replace function _short_id(id uuid) returns setof text language sql stable as $$
    select case count(*) when 1 then left($1::text, 8) else $1::text end from _ids_starting(left($1::text, 8))
$$;

create or replace function record_id(id text) returns uuid
language plpgsql stable security definer set search_path from current set enable_seqscan = off as $$
declare
    digits constant text := translate(substring(lower(id) from '^\s*[[{]?(?:id=|urn:uuid:)?([0-9a-f-]+)[]}]?\s*$'), '-', '');
    ids uuid[];
begin
    if length(digits) = 32 then
        return digits;
    elsif (length(digits) between 8 and 31) is not true then
        perform memseek.fail(422, 'invalid_id', format(
            'id: must be a record''s id, or its first 8 or more characters, not %s', memseek.shown(id)));
    end if;
    ids := array(select r.id from _ids_starting(digits) as alike, _record_with(alike) as r where _may_read(r.entity) limit 5);
    if ids = '{}' then
        perform memseek.fail(404, 'record_not_found', format('there is no record %s', digits));
    elsif cardinality(ids) > 1 then
        perform memseek.fail(409, 'ambiguous_id', format(
            'several ids start with %s; give the whole of one, such as %s', digits, array_to_string(ids, ', ')));
    end if;
    return ids[1];
end $$;
comment on function record_id is 'The whole id of the record that a brief shows with this short one.';
