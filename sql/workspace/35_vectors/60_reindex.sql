-- Rebuilding, from the records, all that is kept only to make reads fast. Each feature has a _reindex_* hook.

-- As in a publish, writers wait and readers go on. New writers queue behind a waiting lock, so this asks for it in
-- short turns: otherwise one idle transaction would stop them all.
create or replace function _lock_workspace_in_a_lull() returns void
language plpgsql set lock_timeout = '200ms' as $$
declare
    deadline constant timestamptz := clock_timestamp() + interval '1 minute';
begin
    while clock_timestamp() < deadline loop
        begin
            lock table _catalog in exclusive mode;
            lock table _space_progress, _records in share row exclusive mode;
            lock table _posted in exclusive mode;
            return;
        exception when lock_not_available then
            perform pg_sleep(0.5 + random() / 2);
        end;
    end loop;
    perform memseek.fail(409, 'busy', format(
        'a long transaction is writing to workspace %s; try again when it has ended', current_schema()));
end $$;

create or replace function reindex(since_seq bigint default null, reset boolean default false) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform _require_unheld('reindexing');
    perform _lock_workspace_in_a_lull();
    perform _require_catalog();
    perform _run_hooks('_reindex_');
    if not (select makes_vectors from _embedding_model) then
        -- The only vectors are those that callers supplied, and nothing could make them again.
        return;
    end if;
    if reset then
        -- Under another name the space is another model's, and search reads it until its successor is full.
        update _spaces set name = 'replaced ' || space_id where space_id = (select space_id from _target_space);
    elsif since_seq is not null then
        delete from _vectors where seq >= since_seq and space_id = (select space_id from _target_space);
        delete from _unembedded where seq >= since_seq;
    end if;
    perform _plan_vectors(recheck_words => true);
end $$;

comment on function reindex is
    'Rebuild postings and graph, and queue missing vectors. With since_seq or reset, embed those or all records again.';

create or replace function api_reindex(
    since_seq bigint default null, reset boolean default false, confirm boolean default false
) returns jsonb
language plpgsql security definer set search_path from current as $$
begin
    if reset and since_seq is not null then
        perform memseek.fail(422, 'request_schema', 'give since_seq or reset, not both');
    elsif reset and not confirm then
        perform memseek.fail(422, 'confirmation_required',
            'reset embeds every record again, and replaces vectors that were supplied; confirm it to go on');
    end if;
    perform reindex(since_seq, reset);
    return jsonb_build_object(
        'workspace', current_schema(), 'records', (select count(*) from _indexed),
        'queued_for_embedding', (select count(*) from _unembedded)
    );
end $$;

-- The step that _check_stems asks for. Words' vectors are filed by stem too.
create or replace function _stem_again() returns void
language plpgsql as $$
begin
    lock table _space_progress in share row exclusive mode;
    perform _reindex_search();
    perform _drop_stray_word_vectors(entity_id) from _entities;
    perform _plan_vectors(recheck_words => true);
end $$;

-- Nobody thinks of migrating Memseek after pg_upgrade. The lock may be refused, so it is asked for in a later tick.
create or replace function _tick_stems() returns void
language sql as $$
    select _run_upgrade_step('_stem_again');
    select _check_stems();
$$;
