-- The workspace's gauges, named as Prometheus expects. No label holds an entity or any text of a record.

create or replace view _metrics (name, help, labels, value) as
select 'memseek_workers', 'Workers that reported in the last 35 seconds.', '{}'::jsonb, count(*)::float8
from _workers
union all
select 'memseek_records', 'Stored records, as PostgreSQL estimates them.', '{}',
       greatest(reltuples, pg_stat_get_live_tuples(oid))
from pg_class where oid = '_records'::regclass
union all
select 'memseek_unembedded_records', 'Records that wait for their vectors.', '{}', count(*) from _unembedded
union all
select 'memseek_jobs', 'Jobs that are not done.',
       jsonb_build_object('kind', kind, 'state', state, 'waiting_for', coalesce(waiting_for, '')), sum(jobs)
from _job_groups group by kind, state, waiting_for
union all
select 'memseek_dead_jobs', 'Jobs that failed for good.', '{}', count(*) from _jobs where state = 'dead'
union all
select 'memseek_queue_delay_seconds', 'How long the longest overdue job has been due.', '{}',
       coalesce(extract(epoch from statement_timestamp() - min(run_after)), 0)
from _job_groups where state = 'enqueued'
union all
select 'memseek_disk_bytes', 'The size of the workspace''s tables and indexes.', '{}', sum(pg_total_relation_size(oid))
from pg_class
where relkind in ('r', 'm') and relnamespace = (select relnamespace from pg_class where oid = '_jobs'::regclass);

create or replace view metrics as select * from _metrics where exists (table _unheld);

comment on view metrics is 'Gauges for monitoring; the server offers them to Prometheus at /metrics.';

create or replace function api_metrics() returns jsonb
language sql stable security definer set search_path from current as $$
    select _require_unheld('monitoring');
    select jsonb_build_object('metrics', jsonb_agg(m order by m.name, m.labels)) from metrics m;
$$;
