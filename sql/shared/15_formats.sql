-- JSON Schema's `format`. Whatever passes as a date-time, date or uuid can also be cast to that type.
create or replace function memseek.has_format(value text, format text) returns boolean
language plpgsql stable strict parallel safe as $$
declare
    day constant text := '[0-9]{4}-[0-9]{2}-[0-9]{2}';
    clock constant text := '([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})';
begin
    case format
    when 'date-time' then
        return value ~ ('^' || day || 'T' || clock || '$') and pg_input_is_valid(value, 'timestamptz');
    when 'date' then
        return value ~ ('^' || day || '$') and pg_input_is_valid(value, 'date');
    when 'time' then
        return value ~ ('^' || clock || '$') and pg_input_is_valid(value, 'timetz');
    when 'duration' then
        return value ~ '^P([0-9]+W|(?=.)([0-9]+Y)?([0-9]+M)?([0-9]+D)?(T(?=.)([0-9]+H)?([0-9]+M)?([0-9]+S)?)?)$';
    when 'uuid' then
        return value ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$';
    when 'email' then
        return value ~ '^("[^"]*"|[^@\s]+)@[^@\s]+$';
    when 'uri' then
        return value ~ '^[A-Za-z][A-Za-z0-9+.-]*:([][A-Za-z0-9._~:/?#@!$&''()*+,;=-]|%[0-9A-Fa-f]{2})*$';
    when 'hostname' then
        return length(value) <= 253 and rtrim(value, '.') || '.' ~* '^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+$';
    when 'ipv4' then
        return value ~ '^((0|[1-9][0-9]{0,2})\.){3}(0|[1-9][0-9]{0,2})$' and pg_input_is_valid(value, 'inet');
    when 'ipv6' then
        return value ~* '^[0-9a-f.]*:[0-9a-f:.]*$' and pg_input_is_valid(value, 'inet');
    end case;
end $$;
