-- Holding a value to one of the catalog's JSON Schemas.

create or replace function _violation(schema jsonb, value jsonb) returns text
language plpgsql stable as $$
begin
    return memseek.violation(schema, value, '', _schema_spellings() || jsonb_build_object('root', schema));
end $$;

-- The compiled _content_violation lets a record that plainly fits through, and asks this about the others.
create or replace function _content_misfit(collection text, version integer, content jsonb) returns text
language plpgsql stable as $$
begin
    return _violation((_definition('collection', collection || '@' || version)).spec -> 'schema', content);
end $$;
