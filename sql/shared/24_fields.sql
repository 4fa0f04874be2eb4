-- What field indexes are made of. A B-tree refuses an entry of more than 2,700 bytes, and no value may fail a write.
-- Changing one of these means rebuilding the indexes that use it.

-- Exact for whatever a double can hold. A number of thousands of digits is cut to that.
create or replace function memseek.as_number(value jsonb) returns numeric
language plpgsql immutable strict parallel safe as $$
begin
    return case
        when jsonb_typeof(value) <> 'number' then null
        when abs(value::numeric) > 1e309 then sign(value::numeric) * 1e309
        when scale(value::numeric) > 340 then round(value::numeric, 340)
        else value::numeric end;
end $$;

create or replace function memseek.json_items(list jsonb) returns jsonb[]
language sql immutable parallel safe
return array(select jsonb_array_elements(list));

-- True of JSON that has each of `items`, or any one, at the path `below`. A GIN index can serve it.
create or replace function memseek.holding(below text[], items jsonb, any_one boolean) returns jsonpath
language plpgsql immutable parallel safe as $$
declare
    path constant text := (select string_agg('.' || to_jsonb(step)::text, '') from unnest(below) as step);
begin
    return (
        select coalesce(string_agg(format('$%s[*] == %s', path, item), case when any_one then ' || ' else ' && ' end), '1 == 1')
        from jsonb_path_query(items, '$[*]') as item);
end $$;

create or replace function memseek.text_hash(value text) returns bigint
language sql immutable parallel safe
return hashtextextended(value, 0);

-- Equality that an index of hashes can serve.
create or replace function memseek.same_text(stored text, wanted text) returns boolean
language sql immutable parallel safe
return memseek.text_hash(stored) = memseek.text_hash(wanted) and stored = wanted;

-- Texts sort by this, which an index can hold, and then in full.
create or replace function memseek.text_start(value text) returns text
language sql immutable parallel safe
return left(value, 100);

-- As a test for null, because the planner then expects few values to be long.
create or replace function memseek.is_long(value text) returns boolean
language sql immutable parallel safe
return case when octet_length(value) > 1000 then null else true end is null;

create or replace function memseek.are_short(texts text[]) returns boolean
language sql immutable strict parallel safe
return not exists (select from unnest(texts) as value where memseek.is_long(value));

-- Always true. Beside `value = ...`, it lets the planner read the index of short values and that of the long ones.
create or replace function memseek.short_or_long(value text) returns boolean
language sql immutable parallel safe
return not memseek.is_long(value) or memseek.is_long(value);
