-- One conversation in order, with whole texts, as an agent needs it to go on. A view would cut the long ones.
create or replace function api_messages(
    session_id text, entity text default null, roles text[] default null, collection text default null,
    "limit" integer default 1000, "offset" integer default 0
) returns jsonb language plpgsql stable security definer set search_path from current set enable_seqscan = off set jit = off as $$
declare
    owner constant text := _read_entity(entity);
    target constant _definitions := _conversation_collection(collection);
    within constant _scope := _scope_of(array[owner], array[target.name]);
    its_thread constant bigint := (select _thread_key(e.entity_id, target.name, session_id) from _entities e where e.entity = owner);
    size constant integer := _page_size("limit");
    listed jsonb[];
begin
    if "offset" < 0 then
        perform _refuse('offset', null, 'cannot be negative');
    end if;
    listed := array(
        select jsonb_build_object('id', r.id, 'role', r.content ->> 'role', 'text', r.text)
        from _indexed i, _record_at(i.seq) as r
        where i.thread = its_thread and _in_scope(r, within) and coalesce(r.content ->> 'role' = any (roles), roles is null)
        order by i.turn, i.seq limit size offset "offset");
    return jsonb_build_object('messages', listed[:"limit"], 'truncated', cardinality(listed) = size);
end $$;
