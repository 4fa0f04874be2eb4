-- Filling the current schema's tables from an export. They may be those of an earlier release, so these functions
-- cannot be the workspace's own.

create or replace function memseek._restore_rows(table_name text, archived json, is_first boolean) returns void
language plpgsql as $$
declare
    restored constant regclass := to_regclass(format('%I.%I', current_schema(), table_name));
begin
    if restored is null or not starts_with(table_name, '_') then
        perform memseek.fail(422, 'unreadable', format('the export is damaged: there is no table %s', memseek.shown(table_name)));
    elsif is_first then
        -- A migration may have given it a row to begin with.
        execute format('delete from %s', restored);
    end if;
    -- Checked statement by statement, so that the checks do not pile up in memory until the commit.
    set constraints all immediate;
    execute (
        select format(
            'insert into %1$s (%2$s) overriding system value select %2$s from json_populate_recordset(null::%1$s, $1)',
            restored, string_agg(quote_ident(attname), ', '))
        from pg_attribute where attrelid = restored and attnum > 0 and not attisdropped and attgenerated = ''
    ) using archived;
end $$;

create or replace function memseek._finish_restore(table_names text[]) returns void
language plpgsql as $$
declare
    table_name text;
    counter record;
begin
    -- Another server's transaction ids mean nothing here.
    update _entities set locked_by = null;
    foreach table_name in array table_names loop
        -- Not small ones: a plan made for a table known to be tiny is kept while the table grows.
        if pg_relation_size(quote_ident(table_name)) > 2 ^ 20 then
            execute format('analyze %I', table_name);
        end if;
        for counter in
            select attname, pg_get_serial_sequence(quote_ident(table_name), attname) as sequence_name
            from pg_attribute where attrelid = quote_ident(table_name)::regclass and attidentity <> ''
        loop
            execute format('select setval($1, max(%I)) from %I', counter.attname, table_name)
            using counter.sequence_name;
        end loop;
    end loop;
end $$;
