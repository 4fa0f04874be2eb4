-- What an import would cost. A dry run writes its records and asks this before it rolls them back, so the inputs
-- are the ones that the engine itself has noted.

create or replace function _last_seq() returns bigint language sql stable set search_path from current as $$
    select coalesce(max(seq), 0) from _records
$$;

-- The chat calls that the records after `after_seq` are waiting for. The fewest tokens are the prompts with those
-- records in them. The most have every other source filled to its limit, all the background shown, and a draft to
-- reconcile for each other input.
create or replace function _estimated_calls(after_seq bigint)
returns table (name text, calls bigint, fewest_tokens bigint, most_tokens bigint)
language sql stable set search_path from current as $$
    with readers (name, batch, batch_tokens, calls, readings, prompt_tokens, context_tokens, reconciling_tokens) as (
        select d.name,
            case when d.spec #> '{emit,driver_key}' = 'true' then 1 when driver ->> 'kind' = 'changes' then least(
                (driver ->> 'max_records')::integer, (d.spec #>> '{limits,max_visible_records}')::integer) end,
            (driver ->> 'max_tokens')::integer, count(*),
            count(*) filter (where strpos(prompt, d.spec ->> 'driver_name') > 0),
            sum(memseek.tokens(prompt)),
            sum((
                select coalesce(sum((source.value ->> 'max_tokens')::integer), 0) from jsonb_each(d.spec -> 'sources') as source
                where (source.key <> d.spec ->> 'driver_name' or driver ->> 'kind' <> 'changes') and strpos(prompt, source.key) > 0)),
            case when d.spec #>> '{emit,reconcile}' is null then 0 else memseek.tokens(_reconciling_request('{}', '')::text) end
        from _worker_derivations d, jsonb_path_query(d.spec, '$.tasks[*] ? (@.use == "llm").with') as task,
            concat(task ->> 'system', task ->> 'examples', task ->> 'prompt', task -> 'output_schema') as prompt
        where exists (select from _conditions c where c.derivation = d.name)
        group by d.name, d.spec, driver
        union all
        -- In batches as _open_annotation takes them.
        select d.name, 32, 12000, 1, 1, memseek.tokens(_annotation_request(d.spec, '')::text), 0, 0
        from _definitions d where d.kind = 'processor' and d.spec ->> 'source' = 'llm'
    ), backgrounds as materialized (
        select name, _change_scope(driver -> 'background') as scope from _worker_derivations where driver ->> 'background' is not null
    ), inputs as (
        -- A row's id, time and kind take about 20 tokens.
        select p.name, count(*) as records, sum(size) as tokens, count(*) filter (where is_read) as read_records,
            coalesce(sum(size) filter (where is_read), 0) as foreground_tokens
        from _pending p left join backgrounds using (name), _record_at(p.record_seq) as r,
            lateral (select octet_length(r.text) / 4.0 + 20, case when backgrounds.name is null then true else _in_scope(r, scope) is not true end
            ) as each_record (size, is_read)
        where p.record_seq > after_seq and r.valid_until is null
        group by p.name, p.entity
    )
    select name, sum(runs * calls), sum(runs * prompt_tokens + readings * least(foreground_tokens, read_tokens)),
        sum(runs * (prompt_tokens + context_tokens) + readings * read_tokens + read_records * reconciling_tokens)
    from inputs join readers using (name),
        lateral (select case when batch is null then 1 else ceil(greatest(records::numeric / batch, tokens / batch_tokens)) end) as each_entity (runs),
        least(tokens, runs * batch_tokens) as read_tokens
    group by name
    order by 3 desc, name
$$;
