-- Masking secrets. database/masking.py writes _hints_at_secret and _mask_once. The compiler has _shape_content call
-- _mask_content for each collection with `mask_secrets`.

-- Masking one secret can uncover another, as when it ends a word that hid a key's prefix.
create or replace function _mask_text(words text) returns text
language plpgsql immutable as $$
declare
    most_passes constant integer := 5;
    given text;
begin
    if not _hints_at_secret(words) then
        return words;
    end if;
    for pass in 1 .. most_passes loop
        given := words;
        words := _mask_once(words);
        exit when words = given;
    end loop;
    return words;
end $$;

-- Masks every string. One whose `name` is a secret's goes whole, as it would if the JSON were pasted as text.
create or replace function _mask_json(value jsonb, name text default null) returns jsonb
language plpgsql immutable as $$
declare
    labelled text;
begin
    if jsonb_typeof(value) not in ('string', 'object', 'array') or value in ('{}', '[]')
        or not _hints_at_secret(concat(name, ' ', value))
    then
        return value;
    elsif jsonb_typeof(value) = 'object' then
        return (select jsonb_object_agg(key, _mask_json(member, key)) from jsonb_each(value) as entry (key, member));
    elsif jsonb_typeof(value) = 'array' then
        return (
            select jsonb_agg(_mask_json(item, name) order by place)
            from jsonb_array_elements(value) with ordinality as listed (item, place));
    elsif _hints_at_secret(name) and value <> '""' then
        labelled := _mask_text(to_jsonb(name)::text || ': ' || value::text);
        if labelled in (to_jsonb(name)::text || ': [masked]', to_jsonb(name)::text || ': "[masked]"') then
            return '"[masked]"';
        end if;
    end if;
    -- So that {"Authorization": "Basic …"} and {"Cookie": "id=…"} read as the headers that they are.
    labelled := case when name ~* '^(authorization|(set-)?cookie)$' then name || ': ' else '' end;
    return to_jsonb(substr(_mask_text(labelled || (value #>> '{}')), length(labelled) + 1));
end $$;

-- `kept` names the properties that stay as they are.
create or replace function _mask_content(content jsonb, kept text[]) returns jsonb
language plpgsql immutable as $$
declare
    words constant text := content ->> 'text';
    masked constant text := _mask_text(words);
begin
    if masked <> words and jsonb_typeof(content -> 'text') = 'string' then
        content := jsonb_set(content, '{text}', to_jsonb(masked));
    end if;
    return content || _mask_json(content - kept - 'text');
end $$;

create or replace function api_mask(texts text[]) returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    perform _require_catalog();
    return jsonb_build_object('masked', array(
        select nullif(_mask_text(words), words) from unnest(texts) as words));
end $$;
