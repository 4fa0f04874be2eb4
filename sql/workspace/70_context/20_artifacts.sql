-- Rendering an artifact: each block's records, as many whole rows as its budget holds, set into the template.

-- Left to choose, PostgreSQL plans this anew for each call, which takes ten times as long as running it.
create or replace function _document_hits(document jsonb) returns _hits
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    collections constant text[] := _listed(document -> 'collections');
    entities constant text[] := _listed_entities(array[coalesce(document ->> 'entity', '')]);
begin
    return _list_of(array(
        select head.seq
        from unnest(entities) with ordinality as whose (entity, place),
            lateral (select * from _slot_heads(whose.entity, collections, document ->> 'status') offset 0) as head
        where not head.tombstone and not head.withheld
        order by whose.place, case when document -> 'newest_first' = 'true' then head.effective_at end desc, head.collection, head.key));
end $$;

create or replace function _newest_heads(entity text, collection text) returns table (seq bigint, effective_at timestamptz, key text)
language sql stable as $$
    select r.seq, r.effective_at, r.key from _records r
    where r.entity = $1 and r.collection = $2 and r.key is not null and r.is_current and not r.withheld and r.effective_at > '-infinity'
$$;

-- The newest `most` of the current keyed records that an entity reads, with no need to read the rest.
create or replace function _newest_hits(reader text, collections text[], most integer) returns _hits
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    names constant text[] := array(select distinct unnest(collections));
    entities constant text[] := _listed_entities(array[coalesce(reader, '')]);
    hits _hits;
begin
    hits.seqs := array(
        select head.seq from unnest(entities) with ordinality as whose (entity, place), unnest(names) as name,
            lateral (select seq, effective_at, key from _newest_heads(whose.entity, name) order by effective_at desc, key limit most) as head
        order by whose.place, head.effective_at desc, name collate "C", head.key limit most);
    if cardinality(hits.seqs) = most then
        hits.unlisted := (
            select sum((select count(*) from _newest_heads(entity, name))) from unnest(entities) as entity, unnest(names) as name) - most;
    end if;
    return hits;
end $$;

-- `most` is as many as could be shown.
create or replace function _block_hits(block jsonb, arguments jsonb, most integer) returns _hits
language plpgsql stable as $$
declare
    document jsonb;
    view _definitions;
begin
    if block ->> 'document' is not null then
        document := memseek.render_json(block -> 'document', arguments);
        if document @> '{"newest_first": true, "status": "active"}' then
            return _newest_hits(document ->> 'entity', _listed(document -> 'collections'), most);
        end if;
        return _document_hits(document);
    end if;
    view := _definition('view', block ->> 'view');
    return _prompt_hits(view, _check_arguments('view', view.name, view.version, memseek.render_json(block -> 'args', arguments)));
end $$;

-- `room` is what is left of the artifact's own budget, and `earlier` what the blocks before this one showed.
create or replace function _render_block(
    name text, block jsonb, arguments jsonb, room integer, earlier bigint[],
    out rendered text, out shown bigint[], out report jsonb
) language plpgsql stable as $$
declare
    own_budget constant integer := (block -> 'max_tokens')::integer;
    opening constant text := E'\n' || (block ->> 'heading') || E'\n';
    note text := '';
    budget integer;
    hits _hits;
    seqs bigint[];
    shortened bigint[];
    failure text;
begin
    begin
        -- No row takes fewer than three tokens.
        hits := _block_hits(block, arguments, own_budget / 3 + cardinality(earlier) + 1);
    exception when sqlstate 'MS404' or sqlstate 'MS422' then
        if block -> 'required' = 'true' then
            raise;
        end if;
        failure := sqlerrm;
    end;
    if block -> 'distinct' = 'true' and hits.seqs && earlier then
        select array_agg(seq), array_agg(made) into hits.seqs, hits.signals
        from unnest(hits.seqs, hits.signals) as hit (seq, made) where seq <> all (earlier);
    end if;
    seqs := coalesce(hits.seqs, '{}');
    rendered := '';
    shown := '{}';
    if seqs <> '{}' then
        -- Said once, above the first block that needs it.
        if _sharing_note(arguments ->> 'entity', earlier) is null then
            note := coalesce(_sharing_note(arguments ->> 'entity', seqs) || E'\n', '');
        end if;
        budget := greatest(least(own_budget, room) - memseek.tokens(concat(opening || E'\n', note)), 0);
        select * into rendered, shown, shortened from _fit_rows(hits, budget, short_ids => true);
        if shown <> '{}' then
            rendered := coalesce(opening || note || rendered || E'\n', note || rendered);
        elsif block -> 'required' = 'true' and own_budget = least(own_budget, room) then
            perform memseek.fail(409, 'artifact_too_large', format(
                'block %s: not one of its %s rows fits its max_tokens of %s', name, cardinality(seqs), own_budget));
        end if;
    end if;
    report := jsonb_strip_nulls(jsonb_build_object(
        'ids', _record_ids(shown), 'tokens', (octet_length(rendered) + 3) / 4,
        'omitted', cardinality(seqs) - cardinality(shown) + coalesce(hits.unlisted, 0), 'shortened', _record_ids(shortened),
        'truncated', hits.truncated is true or seqs <> shown or coalesce(shortened <> '{}', false), 'error', failure));
end $$;

-- Blocks are filled in the order the template names them, which is the order they draw on a shared budget.
create or replace function _render_artifact(name text, parameters jsonb, out rendered text, out manifest jsonb)
language plpgsql stable as $$
declare
    artifact constant _definitions := _definition('artifact', name);
    arguments constant jsonb := _check_arguments('artifact', artifact.name, artifact.version, parameters);
    template constant text := artifact.spec ->> 'template';
    block_names constant text[] := _listed(artifact.spec -> 'block_order');
    sections jsonb := jsonb_object(block_names, array_fill(''::text, array[cardinality(block_names)]));
    budget constant integer := coalesce(
        case when artifact.spec #>> '{parameters,max_tokens,type}' = 'integer' then (arguments -> 'max_tokens')::integer end,
        (artifact.spec ->> 'max_tokens')::integer);
    room integer := budget;
    reports jsonb := '{}';
    shown bigint[] := '{}';
    block_name text;
    placings integer;
    block record;
begin
    if room is not null then
        room := room - memseek.tokens(memseek.render_text(template, arguments || sections, laid_out => block_names));
        if room < 0 then
            perform memseek.fail(409, 'artifact_too_large', format(
                'artifact %s: its template and parameters alone exceed its max_tokens of %s', name, budget));
        end if;
    end if;
    foreach block_name in array block_names loop
        continue when reports ? block_name;
        placings := cardinality(array_positions(block_names, block_name));
        block := _render_block(block_name, artifact.spec -> 'blocks' -> block_name, arguments, room / placings, shown);
        sections := sections || jsonb_build_object(block_name, block.rendered);
        reports := reports || jsonb_build_object(block_name, block.report);
        room := room - placings * (block.report -> 'tokens')::integer;
        shown := shown || array(select seq from unnest(block.shown) as seq where seq <> all (shown));
    end loop;
    rendered := memseek.render_text(template, arguments || sections, laid_out => block_names);
    manifest := jsonb_build_object(
        'artifact', jsonb_build_object(
            'name', artifact.name, 'version', artifact.version, 'definition_hash', memseek.sha256_hex(artifact.spec::text)),
        'package', (select jsonb_build_object('name', package_name, 'version', package_version) from _catalog),
        'parameters', arguments, 'blocks', reports, 'input_record_ids', _record_ids(shown),
        'tokens', memseek.tokens(rendered), 'max_tokens', budget, 'truncated', reports @? '$.* ? (@.truncated == true)',
        'rendered_sha256', memseek.sha256_hex(rendered));
end $$;

create or replace function api_render_artifact(name text, parameters jsonb default '{}') returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return to_jsonb(_render_artifact(name, parameters));
end $$;

create or replace function api_artifacts() returns jsonb
language plpgsql stable security definer set search_path from current as $$
begin
    return jsonb_build_object('artifacts', array(
        select jsonb_build_object(
            'name', name, 'version', version, 'active', active, 'kind', spec -> 'kind', 'lifecycle', spec -> 'lifecycle',
            'description', spec -> 'description', 'parameters', spec -> 'parameters', 'input_schema', spec -> 'input_schema')
        from _definitions where kind = 'artifact' order by name, version));
end $$;
