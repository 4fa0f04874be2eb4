-- Templates have one piece of syntax, {{name}} or {{a.b.c}}. Each is expanded in a single pass,
-- so a substituted value that itself holds braces stays text.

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

-- With `laid_out`, the result is a prompt, in which values are quoted and the template's own markup is not. It lists
-- the references that hold rows or other parts of a prompt, which are quoted already; `a.rendered` covers `a.0.rendered`.
create or replace function memseek.render_text(template text, scope jsonb, laid_out text[] default null)
returns text language plpgsql stable parallel safe as $$
declare
    pieces text[] := string_to_array(template, '{{');
    line_is_blank boolean := true;
    closing integer;
    reference text;
    given jsonb;
    value text;
begin
    if template is null or scope is null then
        return null;
    end if;
    for place in 2 .. cardinality(pieces) loop
        closing := strpos(pieces[place], '}}');
        if closing = 0 then
            perform memseek.fail(422, 'template', format(
                'The template has a {{ that is never closed, before "%s".', left(pieces[place], 40)));
        end if;
        reference := left(pieces[place], closing - 1);
        given := memseek.template_value(reference, scope);
        value := memseek.inline_text(given);
        if laid_out is not null then
            line_is_blank := right(rtrim(pieces[place - 1], E' \t'), 1) = E'\n' or line_is_blank and rtrim(pieces[place - 1], E' \t') = '';
            if jsonb_typeof(given) <> 'string' then
                -- JSON escapes every other line break itself.
                value := replace(replace(replace(memseek.escape_markup(value), U&'\0085', '\u0085'), U&'\2028', '\u2028'), U&'\2029', '\u2029');
            elsif regexp_replace(btrim(reference, E' \t\r\n'), '\.-?[0-9]+\.', '.') <> all (laid_out) then
                value := memseek.with_margin(memseek.escape_markup(value));
                value := case when line_is_blank then memseek.at_line_start(value) else value end;
            end if;
        end if;
        pieces[place] := value || substr(pieces[place], closing + 2);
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
