-- The workers that serve this workspace.

-- current_schema() would be the reader's, as a view has no search path of its own.
create or replace view _this_workspace as
select n.nspname as workspace, case when n.nspname = 'main' then '' else ' --workspace ' || n.nspname end as option
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.oid = '_jobs'::regclass;

create or replace view _workers as
select live.* from memseek.live_workers live, _this_workspace w
where live.workspace is null or live.workspace = w.workspace;
