-- Which of a call's messages are new. Callers send the whole history, a window on it or only the latest turn, and a
-- message has no id that all of them keep, so it is known by its words and by what stands around it.

create or replace function _fingerprint(conversation uuid, role text, speaker text, words text) returns bigint
language sql immutable as $$
    select hashtextextended(conversation::text || role || ' ' || coalesce(speaker, '') || E'\n' || words collate "C", 0)
$$;

-- Where `part` first stands in `whole`, from 1, or 0. An array is sent as a header of 20 bytes and 12 for each bigint.
create or replace function _place_in(whole bigint[], part bigint[]) returns integer
language sql stable as $$
    select (position(substr(array_send(part), 21) in substr(array_send(whole), 21)) + 11) / 12
$$;

-- How many of `part`'s first messages, or of its last, stand together somewhere in `whole`.
create or replace function _longest_shared(whole bigint[], part bigint[], from_end boolean) returns integer
language plpgsql stable as $$
declare
    shared integer := 0;
    most integer := least(cardinality(whole), cardinality(part));
    tried integer := most;
begin
    while shared < most loop
        if _place_in(whole, case when from_end then part[cardinality(part) - tried + 1:] else part[:tried] end) > 0 then
            shared := tried;
        else
            most := tried - 1;
        end if;
        tried := (shared + most + 1) / 2;
    end loop;
    return shared;
end $$;

-- How many of the messages retell the conversation so far. All after those are new, even a second "yes"; among them,
-- only one that is not `known` is, which is an edit. `continues` says that the call goes on from the end of the line.
create or replace function _retold(
    c _conversations, sent bigint[], roles text[], known boolean[], out retold integer, out continues boolean
) language plpgsql stable as $$
declare
    overlap constant integer := _longest_shared(sent, c.line, from_end => true);
    -- Where the last call ended.
    head constant integer := _place_in(sent, c.line[cardinality(c.line) - overlap + 1:]) + overlap - 1;
    -- A lone turn may be the same as an earlier one, word for word, and be new.
    several_turns constant boolean := 'user' = any (roles[coalesce(array_position(roles, 'assistant'), cardinality(roles)) + 1:]);
begin
    continues := true;
    -- An earlier call, that arrives late or again.
    if not c.in_pieces and _place_in(c.line, sent) = 1 then
        retold := cardinality(sent);
    elsif overlap > 0 and head = overlap then
        retold := head;
    elsif overlap > 1 and several_turns and head >= _longest_shared(c.line, sent, from_end => false) then
        retold := head;
        continues := false;
    else
        -- Another branch, as after an edit of the last turn. It parts from what is known after the last known pair.
        select coalesce(max(place), 0) into retold
        from (
            select place, is_known and lag(is_known) over so_far as ends_pair, count(*) filter (where is_known) over so_far as known_so_far
            from unnest(known) with ordinality as listed (is_known, place) where several_turns window so_far as (order by place)
        ) as counted
        where ends_pair and 2 * known_so_far > place and known_so_far >= case when c.in_pieces then 3 else 2 end;
        continues := retold = 0;
    end if;
end $$;

create or replace function _note_heard(conversation uuid, fingerprints bigint[]) returns void
language plpgsql as $$
begin
    insert into _heard select $1, fingerprint, count(*) from unnest(fingerprints) as fingerprint group by 2
    on conflict on constraint _heard_pkey do update set times = _heard.times + excluded.times;
end $$;

-- Someone who is erased and then says the same again, in no conversation, means it. A whole history is still known.
create or replace function _erase_conversations(entities text[], ids uuid[]) returns void
language plpgsql as $$
begin
    update _conversations set line = '{}'
    where not named and owner = any (array(
        select _salted(name) from unnest(entities) as name where not exists (select from _records where entity = name)));
end $$;
