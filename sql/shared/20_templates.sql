-- Templates have one piece of syntax, {{name}} or {{a.b.c}}. Each is expanded in a single pass,
-- so a substituted value that itself holds braces stays text.

-- Keeps a value from opening or closing the tags that fence it in a prompt. Applying it twice changes nothing.
create or replace function memseek.escape_markup(value text) returns text
language sql immutable parallel safe as $$
    select replace(replace(replace(value, '&', '\u0026'), '<', '\u003c'), '>', '\u003e')
$$;

-- A value as it reads inside a sentence: strings bare, null as nothing, the rest as JSON without spaces.
create or replace function memseek.inline_text(value jsonb) returns text
language sql immutable parallel safe as $$
    select case jsonb_typeof(value)
        when 'string' then value #>> '{}'
        when 'null' then ''
        else regexp_replace(value::text, '("(?:[^"\\]|\\.)*")| ', '\1', 'g')
    end
$$;

create or replace function memseek.template_value(reference text, scope jsonb) returns jsonb
language plpgsql stable parallel safe as $$
declare
    value jsonb := scope #> string_to_array(btrim(reference, E' \t\r\n'), '.');
begin
    if value is null or btrim(reference, E' \t\r\n') = '' then
        perform memseek.fail(422, 'template', format('The template refers to {{%s}}, which has no value.', reference));
    end if;
    return value;
end $$;

-- With `for_prompt`, substituted values are escaped and the template's own markup is not.
create or replace function memseek.render_text(template text, scope jsonb, for_prompt boolean default false)
returns text language plpgsql stable strict parallel safe as $$
declare
    pieces text[] := string_to_array(template, '{{');
    closing integer;
    value text;
begin
    for place in 2 .. cardinality(pieces) loop
        closing := strpos(pieces[place], '}}');
        if closing = 0 then
            perform memseek.fail(422, 'template', format(
                'The template has a {{ that is never closed, before "%s".', left(pieces[place], 40)));
        end if;
        value := memseek.inline_text(memseek.template_value(left(pieces[place], closing - 1), scope));
        pieces[place] := case when for_prompt then memseek.escape_markup(value) else value end
            || substr(pieces[place], closing + 2);
    end loop;
    return array_to_string(pieces, '');
end $$;

-- Expands every string in a tree. A string that is exactly one reference takes its value's type.
create or replace function memseek.render_json(template jsonb, scope jsonb) returns jsonb
language plpgsql stable strict parallel safe as $$
declare
    string text;
begin
    if strpos(template::text, '{{') = 0 then
        return template;
    end if;
    case jsonb_typeof(template)
    when 'object' then
        return (select jsonb_object_agg(key, memseek.render_json(value, scope)) from jsonb_each(template));
    when 'array' then
        return (
            select jsonb_agg(memseek.render_json(value, scope) order by place)
            from jsonb_array_elements(template) with ordinality as item(value, place));
    else
        string := template #>> '{}';
        if string ~ '^\{\{[^{}]+\}\}$' then
            return memseek.template_value(substr(string, 3, length(string) - 4), scope);
        end if;
        return to_jsonb(memseek.render_text(string, scope));
    end case;
end $$;
