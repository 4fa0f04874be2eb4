select case when (s.agent_id, s.user_id) is distinct from (t.agent_id, t.user_id) then 'relations between users or agents'
    else 'relations within a lineage' end, count(*)
from memory_relations r join agent_memory s on s.memory_id = r.source_memory_id join agent_memory t on t.memory_id = r.target_memory_id
where (s.agent_id, s.user_id) is distinct from (t.agent_id, t.user_id) or s.lineage_id = t.lineage_id and r.relation_type <> 'supersedes'
group by 1
union all
select 'vectors, which are made again',
    (select count(embedding) from agent_memory) + (select count(event_embedding) from agent_events)
union all
select 'counts of accesses', count(*) from agent_memory where access_count > 0
union all
select 'logs of jobs', count(*) from memory_jobs
union all
select 'descriptions of agents and users',
    (select count(*) from agents where name <> agent_id or description is not null or config <> '{}')
    + (select count(*) from users where name is not null or metadata <> '{}')
