-- The one estimate behind every budget: four bytes of UTF-8 to a token.
create or replace function memseek.tokens(words text) returns integer
language sql immutable parallel safe
return greatest(1, (octet_length(words) + 3) / 4);

-- A record's content as users see it.
create or replace function memseek.with_text(content jsonb, words text) returns jsonb
language sql stable parallel safe
return content || jsonb_build_object('text', words);

create or replace function memseek.sha256_hex(words text) returns text
language sql stable parallel safe
return encode(sha256(convert_to(words, 'UTF8')), 'hex');

-- ISO 8601 in UTC, whatever the session's time zone.
create or replace function memseek.iso(moment timestamptz) returns text
language sql stable parallel safe
return replace(to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000', '');

-- Null unless the text is ISO 8601. A plain cast would also take 'yesterday', guess at 01/02/2024, and read a
-- time without a zone in the session's; here that is UTC. So no setting changes its result, and it can be indexed.
create or replace function memseek.as_time(written text) returns timestamptz
language sql immutable parallel safe
return case
    when written !~* '^\d{4}-\d\d-\d\d([t ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(z|utc|[+-]\d\d(:?\d\d){0,2})?)?$' then null
    when not pg_input_is_valid(written, 'timestamptz') then null
    when written ~* '[t ].*[zc+-]' then written::timestamptz
    else written::timestamp at time zone 'UTC'
end;

-- The rest read a JSON value as a SQL type, and give null for any other kind of value, so that one record of an
-- older collection version cannot break a whole view.
create or replace function memseek.as_uuid(written text) returns uuid
language sql stable parallel safe
return case when pg_input_is_valid(written, 'uuid') then written::uuid end;

create or replace function memseek.as_numeric(value jsonb) returns numeric
language sql immutable parallel safe
return case when jsonb_typeof(value) = 'number' then value::numeric end;

create or replace function memseek.as_bigint(value jsonb) returns bigint
language sql immutable parallel safe
return case when abs(memseek.as_numeric(value)) <= 9223372036854775807 then value::bigint end;

create or replace function memseek.as_boolean(value jsonb) returns boolean
language sql immutable parallel safe
return case when jsonb_typeof(value) = 'boolean' then value::boolean end;

create or replace function memseek.as_texts(value jsonb) returns text[]
language sql immutable parallel safe
return case when jsonb_typeof(value) = 'array' then array(select jsonb_array_elements_text(value)) end;

-- A user's value inside an error message: quoted, escaped and short.
create or replace function memseek.shown(words text) returns text
language sql stable parallel safe
return coalesce(to_json(left(words, 80) || case when length(left(words, 81)) > 80 then '…' else '' end)::text, 'null');
