select 'logs of runs', count(*) from record where workspace = %(part)s and collection = '_system'
union all
select 'links and facts that are made again', count(*) from record r join record run on run.id = r.run_id
where r.workspace = %(part)s and r.collection <> '_system' and run.content ->> 'processor' = any(%(inline)s)
union all
select 'vectors, which are made again', count(*) from record where workspace = %(part)s and embedding is not null
union all
select 'API keys', count(*) from workspace where id = %(part)s
union all
select 'cursors', count(*) from cursor where workspace = %(part)s
union all
select 'handles of rendered prompts', count(*) from artifact_use where workspace = %(part)s
