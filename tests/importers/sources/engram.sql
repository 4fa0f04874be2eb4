-- The columns that an import reads, and rows such as Engram writes.
create table agents (agent_id text, name text, description text, config jsonb);
create table users (name text, metadata jsonb);
create table scoped (agent_id text default 'a/bot', user_id text default 'ana', metadata jsonb default '{}');
create table agent_sessions (
    like scoped including defaults, session_id text, started_at timestamptz, ended_at timestamptz, summary text, summary_updated_at timestamptz);
create table agent_task_runs (
    like scoped including defaults, task_run_id text, session_id text, goal text, status text, outcome text,
    started_at timestamptz default '2024-01-01Z', ended_at timestamptz, updated_at timestamptz, deleted_at timestamptz);
create table agent_events (
    like scoped including defaults, event_id text, task_run_id text, session_id text, role text default 'user',
    event_type text default 'user_message', content text, payload jsonb default '{}', created_at timestamptz,
    deleted_at timestamptz, redacted_at timestamptz, event_embedding text);
create table agent_memory (
    like scoped including defaults, memory_id text, session_id text, fact text, main_content text, memory_type text default 'semantic',
    embedding text default '[1]', importance float default 0.5, access_count integer default 0, created_at timestamptz, lineage_id text,
    revision integer default 1, status text default 'active', valid_to timestamptz, superseded_by_memory_id text, superseded_at timestamptz);
create table agent_checkpoints (
    like scoped including defaults, checkpoint_id text, task_run_id text, summary text, completed_steps jsonb, pending_steps jsonb,
    decisions jsonb, blockers jsonb, artifacts jsonb, source_event_ids jsonb, created_at timestamptz default '2024-01-09Z');
create table memory_relations (
    id serial, source_memory_id text, target_memory_id text, relation_type text, weight float default 1, metadata jsonb default '{}',
    created_at timestamptz default '2024-01-09Z');
create table memory_jobs (status text, payload jsonb);

insert into agent_sessions (session_id, started_at, ended_at, summary) values ('sess_' || md5('s'), '2024-01-01Z', '2024-01-02Z', 'About money');
insert into agent_task_runs (task_run_id, goal, status, outcome, ended_at, updated_at)
values ('task_' || md5('t'), 'Plan', 'completed', 'Done', '2024-01-10Z', '2024-01-10Z');
insert into agent_events (event_id, task_run_id, session_id, user_id, content, payload, metadata, created_at)
select 'evt_' || md5(name), 'task_' || md5('t'), 'sess_' || md5('s'), owner, content, payload::jsonb, metadata::jsonb, day::timestamptz from (values
    ('read', 'ana', 'I keep bees', '{}', '{}', '2024-01-02Z'),
    ('unread', 'ana', 'I sell honey', '{}', '{}', '2024-01-03Z'),
    ('wordless', null, '', '{"ok": true}', '{}', '2024-01-04Z'),
    ('document', 'ana', '# Pay in 45 days', '{"kind": "long_input_source", "title": "MSA"}', '{}', '2024-01-05Z'),
    ('chunk', 'ana', 'Pay in 45 days', '{"kind": "long_input_chunk", "chunk": {"index": 0, "char_start": 2, "char_end": 16, "heading": null}}',
        jsonb_build_object('source_event_id', 'evt_' || md5('document'))::text, '2024-01-05Z')
) as given (name, owner, content, payload, metadata, day);
insert into memory_jobs values
    ('completed', jsonb_build_object('user_event_id', 'evt_' || md5('read'))), ('failed', jsonb_build_object('user_event_id', 'evt_' || md5('unread')));
insert into agent_checkpoints (checkpoint_id, task_run_id, summary, source_event_ids, metadata)
values ('chk_' || md5('c'), 'task_' || md5('t'), 'User: I keep bees', jsonb_build_array('evt_' || md5('read')), '{"source": "memory_job"}');
insert into agent_memory (memory_id, fact, lineage_id, revision, status, superseded_by_memory_id, metadata, created_at)
select 'mem_' || md5(name), fact, 'mem_' || md5(lineage), revision, status, 'mem_' || md5(successor), metadata::jsonb, day::timestamptz from (values
    ('5k', 'The budget is 5k', '5k', 1, 'superseded', '7k', '{"status": "superseded", "version": 1, "team": null}', '2024-01-01Z'),
    ('7k', 'The budget is 7k', '5k', 2, 'active', null, '{"revision_reason": "Raised", "status": "active", "team": null}', '2024-01-02Z'),
    ('code', 'The code is 1', 'code', 1, 'superseded', null, '{}', '2024-01-03Z'),
    ('dana', 'My manager is Dana', 'dana', 1, 'active', null,
        '{"critical_slot": "profile:manager", "conflict_key": "a/bot:ana:profile:manager"}', '2024-01-04Z'),
    ('pay', 'Pay in 45 days', 'pay', 1, 'active', null, jsonb_build_object('chunk_event_id', 'evt_' || md5('chunk'))::text, '2024-01-05Z')
) as given (name, fact, lineage, revision, status, successor, metadata, day);
insert into agent_memory (memory_id, user_id, fact, created_at) values ('mem_' || md5('bo'), 'bo', 'Of another user', '2024-01-06Z');
insert into memory_relations (source_memory_id, target_memory_id, relation_type)
select 'mem_' || md5(source), 'mem_' || md5(target), kind
from (values ('7k', '5k', 'supersedes'), ('5k', 'dana', 'supports'), ('dana', 'bo', 'supports')) as given (source, target, kind);
