-- Every refusal goes through here. The SQLSTATE is MS plus the HTTP status (MS404, MS409, MS422), and the
-- stable code travels as the error's constraint name, which every driver exposes.
-- It is declared to return a boolean so that it can stand inside an expression.
create or replace function memseek.fail(status integer, code text, message text) returns boolean
language plpgsql stable as $$
begin
    raise exception using errcode = 'MS' || status, message = message, constraint = code;
end $$;
