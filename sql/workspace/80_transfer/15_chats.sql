-- What importing a chat needs to know of the messages that are stored.

-- For each of `messages`, {dedupe_key, alias, text}, in order: `stored`, `erased` or null. Its alias is the dedupe
-- key that another writer would have given it.
create or replace function _message_states(entity text, messages jsonb) returns setof text
language sql stable set search_path from current set enable_seqscan = off set jit = off as $$
    select case
        when (select true from _records r where r.entity = $1 and r.dedupe_key = message ->> 'dedupe_key') then 'stored'
        when (select _has_marks($1)) and message ->> 'alias' is not null and exists (
            select from jsonb_populate_record(null::_records, jsonb_build_object('dedupe_key', message -> 'alias', 'text', message -> 'text')) r,
                unnest('{false, true}'::boolean[]) as with_entity
            where _marked_at($1, variadic _replay_mark(r, with_entity)) is not null) then 'erased'
        end
    from jsonb_array_elements($2) with ordinality as given (message, place)
    order by place
$$;

-- Those that were corrected or forgotten too.
create or replace function _messages_keyed_under(entity text, prefix text)
returns table (text text, content jsonb) language sql stable set search_path from current as $$
    select r.text, r.content from _records r
    where r.entity = $1 and r.dedupe_key >= $2 and r.dedupe_key < $2 || U&'\+10FFFF'
    order by r.seq
$$;
