-- Checking arguments, and writing records made from them.

-- Which spaces \s covers depends on the locale, so Unicode's are listed.
create or replace function _is_blank(words text) returns boolean
language sql immutable as $$
    select coalesce(words, '') !~ '[^\s\u00A0\u1680\u2000-\u200B\u2028\u2029\u202F\u205F\u3000\uFEFF]'
$$;

create or replace function _require_text(name text, words text) returns text
language plpgsql stable as $$
begin
    if _is_blank(words) then
        perform _refuse(name, null, 'is required, and cannot be blank', 'text_required');
    end if;
    return words;
end $$;

create or replace function _require_range(name text, value double precision, lowest integer, highest integer) returns void
language plpgsql stable as $$
begin
    if value is null or value not between lowest and highest then
        perform _refuse(name, null, format('must be from %s to %s, not %s', lowest, highest, coalesce(value::text, 'null')));
    end if;
end $$;

-- An object without its null members. Nulls further in, as in a caller's metadata, are data and stay.
create or replace function _given(members jsonb) returns jsonb
language sql immutable as $$
    select members - array(select key from jsonb_each(members) where value = 'null')
$$;

-- Stores records and returns their ids. A refusal speaks of the caller's `place`, a format() of the record's index.
create or replace function _write_all(records jsonb, place text, first_index bigint default 0, derived_by text default null)
returns uuid[] language plpgsql as $$
declare
    code text;
begin
    return array(select id from _ingest(records, null, derived_by, null, first_index));
exception when sqlstate 'MS422' then
    get stacked diagnostics code = constraint_name;
    perform memseek.fail(422, code, regexp_replace(sqlerrm, '^records\[(\d+)\]( \(\w+\))?', format(place, '\1')));
end $$;

create or replace function _write(record jsonb, place text, derived_by text default null) returns _records
language plpgsql as $$
declare
    written constant uuid[] := _write_all(record, place, derived_by => derived_by);
begin
    return _record(written[1]);
end $$;
