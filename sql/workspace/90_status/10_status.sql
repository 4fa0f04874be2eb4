-- What waits and why, what is wrong, and the command that mends it.

create or replace view _job_groups as
select kind,
       -- Other kinds name each job by a record or a request, which would make a group of every one.
       case when name !~ '^[0-9a-f-]{36}$' then name end as name,
       state, waiting_for, count(*) as jobs, min(created_at) as since, min(run_after) as run_after,
       (array_agg(id order by created_at desc))[1] as latest_id,
       (array_agg(concat_ws(': ', case when waiting_for is null then last_error_kind end, detail)
                  order by created_at desc))[1] as detail
from jobs
where state <> 'done'
group by 1, 2, 3, 4;

create or replace view status as
-- With the collations fixed, a new kind of finding cannot stop the view from being replaced in place.
select topic collate "C" as topic, state, count, since, detail collate "default" as detail, fix collate "C" as fix from (
    select 1 as position, 'catalog' as topic, case when c.only_row then 'ok' else 'problem' end as state,
           null::bigint as count, c.published_at as since,
           coalesce(c.package_name || '@' || c.package_version, 'No catalog is published.') as detail,
           case when c.only_row is null then 'memseek publish agent_memory' || w.option end as fix
    from _this_workspace w left join _catalog c on true

    union all
    select 1, 'access', 'problem', null, null, fault, 'memseek migrate' from _access_faults

    union all
    select 1, 'access', 'problem', null, null, format('The held login %I has been given a way to read every entity.', login),
           format('psql: select %I.allow(%L)', w.workspace, login)
    from _bypassing_logins, _this_workspace w

    union all
    select 1, 'release', 'problem', null, null,
           format('This workspace is of Memseek %s, and %s has been installed in the database since.', own.release, shared.release),
           'memseek migrate'
    from _installed own, memseek._installed shared where own.digest <> shared.digest

    union all
    select 1, 'release', 'problem', count(*), null, 'Steps of an upgrade have yet to run.', 'memseek migrate'
    from _upgrade_steps having count(*) > 0

    union all
    select 1, 'stems', 'problem', null, null,
           format('The words were indexed on PostgreSQL %s, and this server may stem some differently.', server), 'memseek migrate'
    from _indexed_with where server <> memseek.major_version()

    union all
    select 4, 'dropped drafts', 'ok', sum(cardinality(dropped))::bigint, min(created_at),
           'In the last day, a model wrote these beside others, and they were not stored.',
           format('psql: select processor, dropped, input_ids from %I.runs where dropped <> ''{}''', w.workspace)
    from runs, _this_workspace w where dropped <> '{}' and created_at > now() - interval '1 day' group by w.workspace

    union all
    select 5, 'tick ' || substr(step, length('_tick_') + 1), 'problem', null, since, 'This scheduled step fails: ' || error, null
    from _tick_failures

    union all
    select 2, 'worker', case when live > 0 then 'ok' when needed then 'problem' else 'idle' end, live, null,
           case when live > 0 then 'Running.' when needed then 'No worker is running, and jobs are due.'
                else 'No worker is running, and no job is due.' end,
           case when live = 0 then 'memseek worker' end
    from (select count(*) as live from _workers) as workers,
         (select exists (select from jobs where state in ('enqueued', 'running')) as needed) as queue

    union all
    select 3, 'vectors', case when missing > 0 or not s.active then 'waiting' else 'ok' end, missing, null,
           case when not m.makes_vectors then 'The catalog''s provider makes no vectors.'
                when not s.active then format(
                    'Embedding again with %s. Search uses the earlier vectors until that is done.', m.spec ->> 'model')
                when missing > 0 then format(
                    'Records that wait for %s. Their words already find them.', m.spec ->> 'model')
                else format('Every record has its vectors from %s.', m.spec ->> 'model') end,
           null
    from _embedding_model m, _target_space s, (select count(*) as missing from _unembedded) as pending

    union all
    select 3, 'pgvector', 'warning', null, null, format(
               'The server has pgvector %s. Before 0.8.4, vacuum can damage the HNSW indexes here. Upgrade it when you can; '
               'if searches or vacuums fail, rebuild them with REINDEX TABLE CONCURRENTLY %I._vectors.', default_version, w.workspace),
           null
    from pg_available_extensions, _this_workspace w
    where name = 'vector' and default_version ~ '^0\.8\.[0-3]$'
        and exists (select from pg_index i join pg_class c on c.oid = i.indexrelid join pg_am m on m.oid = c.relam
                    where i.indrelid = '_vectors'::regclass and m.amname = 'hnsw')

    union all
    select 4, concat_ws(' ', kind, name),
           case when state = 'dead' then 'problem' when state = 'running' then 'running' else 'waiting' end,
           jobs, since,
           case when state = 'dead' then 'Failed with ' || detail
                when state = 'running' then 'Running.'
                when waiting_for is not null then waiting_for || ': ' || detail
                when detail <> '' then 'To be tried again after ' || detail
                when state = 'queued' then 'Not due yet.'
                else 'Due.' end,
           case when state = 'dead' then
               'memseek retry-job ' || case when jobs = 1 then latest_id::text else '--all' end || w.option
           end
    from _job_groups, _this_workspace w

    union all
    select 4, 'budget', 'waiting', paused_entities, null,
           case when paused then 'The workspace has spent its chat tokens for today.'
                else 'Entities that have spent their chat tokens for today. The others go on.' end,
           'memseek budget' || w.option
    from budget, _this_workspace w where paused or paused_entities > 0

    union all
    select 5, 'view ' || name, 'problem', null, refreshed_at, 'Its query fails, so its rows are old: ' || error,
           'memseek publish MENDED_CATALOG' || w.option
    from _materialized, _this_workspace w where error is not null

    union all
    select 6, topic, state, count, since, detail, command || w.option from _table_findings, _this_workspace w
) as findings
where exists (table _unheld) or topic in ('catalog', 'worker') or position = 4
order by position, topic, state;

comment on view status is
    'One row for each thing worth knowing. state is ok, idle, running, waiting, warning or problem; fix is a command.';

create or replace function api_status() returns jsonb
language sql stable security definer set search_path from current as $$
    select jsonb_build_object(
        'workspace', current_schema(),
        'ok', not bool_or(s.state = 'problem'),
        'status', jsonb_agg(to_jsonb(s) || jsonb_build_object('since', memseek.iso(s.since)))
    )
    from status s;
$$;
