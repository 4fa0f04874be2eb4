-- A space is the vectors of one model. New vectors go to the space of the catalog's model. After a change of
-- model that space is filled beside the active one, which search goes on reading, and then replaces it.

create or replace view _target_space as
select * from _spaces order by active limit 1;

create or replace view _embedding_model as
select spec, provider,
       -- A fake provider makes no vectors: search uses words, and whatever vectors callers supply.
       provider ->> 'adapter' is distinct from 'fake' as makes_vectors,
       concat_ws(
           ' ', spec ->> 'provider', spec ->> 'model', spec ->> 'dimensions', spec ->> 'space',
           nullif((spec -> 'params') || jsonb_strip_nulls(jsonb_build_object(
               'query_prefix', nullif(spec ->> 'query_prefix', ''), 'passage_prefix', nullif(spec ->> 'passage_prefix', ''),
               -- Without this mark, a stored space holds means, whatever its `pooling` other than cls.
               'last_token', nullif((spec ->> 'provider', spec #>> '{params,pooling}') = ('local', 'last_token'), false))), '{}'),
           case when provider ->> 'adapter' = 'fake' then 'fake' end
       ) as space_name
from (
    select e.spec, m.spec -> 'providers' -> (e.spec ->> 'provider') as provider
    from _definitions e, _definitions m
    where (e.kind, e.name, m.kind, m.name) = ('conf', 'embedding', 'conf', 'models')
) as declared;

-- A space's name without the parameters that only spell out a default, and so change no vector.
create or replace function _space_identity(name text, dimensions integer) returns text
language sql immutable as $$
    select case when pg_input_is_valid(params, 'jsonb') then concat_ws(' ', replace(name, ' ' || params, ''), (
        select jsonb_object_agg(key, value) from jsonb_each(params::jsonb)
        where not case key
            when 'pooling' then starts_with(name, 'local ') and value <> '"cls"'
            when 'file' then value = '"onnx/model_quantized.onnx"'
            else (key, value) = ('dimensions', to_jsonb(dimensions)) end)) else name end
    from substring(name from ' (\{".*\})') as params;
$$;

-- What the worker needs in order to call the model.
create or replace function _embedding_target() returns jsonb
language sql stable set search_path from current as $$
    select m.spec || jsonb_build_object(
        'space_id', s.space_id, 'space_name', s.name, 'declared_provider', m.provider,
        'makes_vectors', m.makes_vectors, 'vocabulary_size', p.vocabulary_size, 'encoded_data', memseek.encoded_data()
    )
    from _embedding_model m, _target_space s join _space_progress p using (space_id);
$$;

-- The fence for a job that stores vectors. False if they come from a model that is no longer the catalog's.
create or replace function _lock_space(job_id uuid, token uuid, space_id integer) returns boolean
language plpgsql as $$
begin
    -- Waits for _plan_vectors, so that the next statement sees what it decided.
    lock table _space_progress in row exclusive mode;
    perform _hold_job(job_id, token);
    return $3 = (select s.space_id from _target_space s);
end $$;

create or replace function _drop_spaces_except(kept integer[]) returns void
language plpgsql as $$
declare
    dropped integer[];
begin
    with deleted as (delete from _spaces where space_id <> all (kept) returning space_id)
    select array_agg(space_id) into dropped from deleted;
    if dropped is not null then
        delete from _vectors where space_id = any (dropped);
        delete from _word_vectors where space_id = any (dropped);
    end if;
end $$;

create or replace function _activate_space(space_id integer) returns void
language sql as $$
    select _drop_spaces_except(array[$1]);
    update _spaces set active = true where not active;
$$;

create or replace function _activate_space_if_full(job_id uuid, token uuid, space_id integer) returns void
language plpgsql set search_path from current as $$
begin
    if _lock_space(job_id, token, $3) and exists (
        select from _spaces s join _space_progress p using (space_id)
        where s.space_id = $3 and not s.active
          and not exists (select from _unembedded u where u.seq <= p.last_seq and not u.set_aside)
          and not exists (select from _unread_words w where p.last_seq >= any (w.seqs))
    ) then
        perform _activate_space($3);
    end if;
end $$;

-- Make the spaces and the pending work agree with the catalog and the records.
create or replace function _plan_vectors(recheck_words boolean) returns void
language plpgsql as $$
declare
    model _embedding_model;
    previous integer;
    target integer;
begin
    select * into model from _embedding_model;
    -- The caller has shut out writers. This does the same for workers, so nobody files a vector wrongly.
    lock table _space_progress in share row exclusive mode;
    select space_id into previous from _target_space;
    select space_id into target from _spaces
    where _space_identity(name, dimensions) = _space_identity(model.space_name, dimensions) order by active desc;
    if target is null then
        insert into _spaces (name, dimensions) values (model.space_name, (model.spec ->> 'dimensions')::integer)
        returning space_id into target;
        insert into _space_progress (space_id, last_seq, stemmer)
        values (target, (select coalesce(max(seq), 0) from _records), _stemmer());
    end if;
    if target is distinct from previous or not model.makes_vectors then
        perform _drop_spaces_except(array(select space_id from _spaces where active or space_id = target));
        delete from _unembedded;
        delete from _unread_words;
        delete from _jobs where kind = 'embed' and name <> '' and state = 'dead';
        if not model.makes_vectors or not exists (select from _vectors) then
            perform _activate_space(target);
        end if;
    end if;
    delete from _vectors v where not exists (select from _indexed i where i.seq = v.seq);
    delete from _unembedded u where not exists (select from _indexed i where i.seq = u.seq);
    if not model.makes_vectors then
        return;
    end if;

    if exists (select from _space_progress where stemmer <> _stemmer()::text) then
        -- Erasure finds a word's vector by its term, which another stemmer spells differently.
        delete from _word_vectors;
        recheck_words := true;
    end if;
    if recheck_words then
        update _space_progress set vocabulary_size = 0, stemmer = _stemmer();
    end if;
    if recheck_words or target is distinct from previous then
        perform _queue_words(array(select distinct seq from _vectors where space_id = target));
    end if;
    perform _queue_text(array(
        select i.seq from _indexed i
        where not exists (select from _vectors v where v.seq = i.seq and v.space_id = target)
          and not exists (select from _unembedded u where u.seq = i.seq)
    ));
end $$;

create or replace function _published_vectors() returns void
language sql as $$
    select _plan_vectors(recheck_words => false);
$$;
