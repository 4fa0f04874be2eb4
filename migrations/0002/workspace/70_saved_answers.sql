-- Saved answers were all kept under one entity. Each that drew on a single entity goes to it, with its versions.
create temporary table moved on commit drop as
with saved as (
    select r.seq, r.key, r.content, r.entity_id as old_entity_id
    from _definitions d join _records r on r.entity = d.spec ->> 'entity' and r.collection = d.spec ->> 'collection'
    where (d.kind, d.name) = ('conf', 'answers') and starts_with(r.key, 'answer:')
), drawn_on as (
    select key, jsonb_array_elements_text(content -> 'entities') as entity from saved where jsonb_typeof(content -> 'entities') = 'array'
    union
    select saved.key, cited.entity from saved join _citations c on c.record_seq = saved.seq join _records cited on cited.seq = c.cited_seq
    where cited.entity_id <> saved.old_entity_id
)
select saved.seq, saved.old_entity_id, e.entity, e.entity_id
from saved
join (select key, min(entity) as entity from drawn_on group by key having count(*) = 1) as asker using (key)
join _entities e on e.entity = asker.entity;

alter table _records disable trigger user;
update _records r set entity = moved.entity, entity_id = moved.entity_id from moved where r.seq = moved.seq;
alter table _records enable trigger user;
update _vectors v set entity_id = moved.entity_id from moved where v.seq = moved.seq;
-- Whichever of them is stale is found again by the next check.
delete from _pending where record_seq in (select seq from moved);

-- Their words are indexed again, under their new entities.
delete from _word_vectors where entity_id in (select old_entity_id from moved);
delete from _entities e where entity_id in (select old_entity_id from moved) and not exists (select from _records r where r.entity = e.entity);
insert into _upgrade_steps select '_reindex_search' where exists (table moved) on conflict do nothing;
drop table moved;
