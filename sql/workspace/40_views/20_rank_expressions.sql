-- Rank expressions, evaluated for a whole pool of candidates at a time.

-- `signals` holds one array a signal (relevance, similarity, text_match), in the order of `seqs`.
create or replace function _evaluate_rank(expression jsonb, seqs bigint[], signals jsonb) returns float8[]
language plpgsql stable as $$
declare
    operator constant text := expression ->> 0;
    form constant text := (
        select string_agg(jsonb_typeof(operand), ' ') from jsonb_array_elements(expression - 0) as operand);
begin
    if operator in ('relevance', 'similarity', 'text_match') and form is null then
        return array(
            select coalesce((signals -> operator ->> (place - 1))::float8, 0) from generate_subscripts(seqs, 1) as place);
    elsif operator = 'const' and form = 'number' then
        return array_fill((expression -> 1)::float8, array[cardinality(seqs)]);
    elsif operator = 'score' and form = 'string' then
        return array(
            select coalesce((select (r.scores ->> (expression ->> 1))::float8 from _records r where r.seq = wanted), 0)
            from unnest(seqs) as wanted);
    elsif operator = 'age_hours' and form = 'string' and expression ->> 1 in ('created_at', 'occurred_at', 'last_accessed') then
        -- Reads never write, so a record was last touched when it was created.
        return array(
            select greatest(0, date_part('epoch', now() - (
                select case expression ->> 1 when 'occurred_at' then r.occurred_at else r.created_at end
                from _records r where r.seq = wanted)) / 3600)
            from unnest(seqs) as wanted);
    elsif operator in ('sum', 'max') and form = 'array' and expression -> 1 <> '[]' then
        return array(
            select case operator when 'sum' then sum(item.value) else max(item.value) end
            from jsonb_array_elements(expression -> 1) as term,
                unnest(_evaluate_rank(term, seqs, signals)) with ordinality as item(value, place)
            group by place order by place);
    elsif operator = 'product' and form = 'number array' then
        return array(select (expression -> 1)::float8 * unnest(_evaluate_rank(expression -> 2, seqs, signals)));
    elsif operator = 'normalize' and form = 'array' then
        return array(
            select coalesce((value - min(value) over ()) / nullif(max(value) over () - min(value) over (), 0), 0)
            from unnest(_evaluate_rank(expression -> 1, seqs, signals)) as value);
    elsif operator in ('decay', 'saturate') and form = 'array object'
        and expression -> 2 @@ '$.midpoint > 0 && $.exponent > 0' then
        return array(
            select case operator when 'decay' then 1 else ratio end / (1 + ratio)
            from unnest(_evaluate_rank(expression -> 1, seqs, signals)) as value,
                power(greatest(value, 0) / (expression #> '{2,midpoint}')::float8, (expression #> '{2,exponent}')::float8) as ratio);
    end if;
    perform memseek.fail(422, 'search_spec', left(expression::text, 200) || ' is not a rank expression');
end $$;

create or replace function _rank_depth(expression jsonb) returns integer
language plpgsql immutable as $$
begin
    return (jsonb_typeof(expression -> 0) is not distinct from 'string')::integer + (
        select coalesce(max(_rank_depth(operand)), 0) from jsonb_array_elements(expression) as operand
        where jsonb_typeof(operand) = 'array');
end $$;

create or replace function _rank_values(expression jsonb, seqs bigint[], signals jsonb) returns float8[]
language plpgsql stable as $$
begin
    if jsonb_array_length(jsonb_path_query_array(expression, 'strict $.** ? (@[0].type() == "string")')) > 16 then
        perform memseek.fail(422, 'search_spec', 'a rank expression has at most 16 nodes');
    elsif _rank_depth(expression) > 5 then
        perform memseek.fail(422, 'search_spec', 'a rank expression nests at most 5 deep');
    end if;
    -- Bounded, so that the arithmetic that follows can neither overflow nor underflow.
    return array(
        select case when abs(value) < 1e-50 then 0 else greatest(-1e50, least(1e50, value)) end
        from unnest(_evaluate_rank(expression, coalesce(seqs, '{}'), signals)) as value);
exception when data_exception then
    perform memseek.fail(422, 'search_spec', format('the rank expression %s cannot be computed: %s', left(expression::text, 200), sqlerrm));
end $$;
