-- The columns that an import reads, and rows such as the original Memseek writes.
create table workspace (id text);
create table workspace_catalog (workspace text, package_name text, package_version text, files jsonb);
create table cursor (workspace text);
create table artifact_use (workspace text);
create table record (
    seq serial, workspace text default 'shop', collection text, collection_version integer default 1, collection_hash text,
    id uuid, entity text default 'ana', key text, type text default 'note', status text default 'active', content jsonb,
    embedding text, scores jsonb default '{}', annotations jsonb default '{}', run_id uuid, derived_from uuid[] default '{}',
    dedupe_key text, occurred_at timestamptz default '2024-03-01Z', created_at timestamptz default '2024-03-02Z'
);
insert into workspace values ('shop'), ('bare');
insert into workspace_catalog values ('shop', 'shop', '1.0.0', jsonb_build_object('catalog.yaml', $$
packages: [{name: shop, version: 1.0.0}]
collections:
  notes: {mode: event, schema: {properties: {stars: {type: integer}}}}
  claims: {mode: event}
  pages: {mode: keyed}
derivations:
  distil:
    trigger: {write: {collections: [notes]}}
    sources: {said: {collections: [notes]}}
    tasks: [{id: drawn, use: llm, with: {prompt: "{{said.rendered}}"}}]
    emit: {collection: claims}
$$));

create function pg_temp.id(name text) returns uuid return md5(name)::uuid;
insert into record (collection, id, key, content, run_id, derived_from) values
    ('notes', pg_temp.id('graz'), null, '{"text": "I live in Graz", "n": 0.12345678901234567890123}', null, '{}'),
    ('notes', pg_temp.id('linz'), null, '{"text": "I moved to Linz"}', null, '{}'),
    ('_system', pg_temp.id('run'), null, '{"operation": "derive", "processor": "distil", "status": "ok", "high_seq": 2}', null, '{}'),
    ('claims', pg_temp.id('old'), null, '{"text": "Lives in Graz"}', pg_temp.id('run'), array[pg_temp.id('run'), pg_temp.id('graz')]),
    ('claims', pg_temp.id('new'), null, jsonb_build_object('text', 'Lives in Linz', 'supersedes', array[pg_temp.id('old')]),
        pg_temp.id('run'), array[pg_temp.id('run'), pg_temp.id('linz')]),
    ('notes', pg_temp.id('unread'), null, '{"text": "I keep bees"}', null, '{}'),
    ('notes', pg_temp.id('unfit'), null, '{"text": "Five stars", "stars": "five"}', null, '{}'),
    ('pages', pg_temp.id('plan 1'), 'plan', '{"text": "First plan"}', null, '{}'),
    ('pages', pg_temp.id('plan 2'), 'plan', '{"text": "Backdated plan"}', null, '{}'),
    ('pages', pg_temp.id('gone 1'), 'gone', '{"text": "Retracted"}', null, '{}'),
    ('pages', pg_temp.id('gone 2'), 'gone', '{"text": "", "tombstone": true}', null, array[pg_temp.id('gone 1')]);
update record set occurred_at = '2020-01-01Z' where id = pg_temp.id('plan 2');
insert into record (workspace, collection, id, content) values ('bare', 'notes', pg_temp.id('other'), '{"text": "Of another workspace"}');
