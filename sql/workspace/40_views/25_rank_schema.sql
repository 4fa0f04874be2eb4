-- What a program that builds search specs needs to know.

create or replace function api_rank_schema() returns jsonb
language sql stable security definer set search_path from current as $$
    select _require_catalog();
    select jsonb_build_object(
        'search_spec', memseek.search_spec_schema(),
        'rank', '{"$ref": "#/$defs/expression", "$defs": {
            "expression": {"type": "array", "anyOf": [
                {"minItems": 1, "maxItems": 1, "prefixItems": [{"enum": ["relevance", "similarity", "text_match"]}]},
                {"minItems": 2, "maxItems": 2, "prefixItems": [{"const": "score"}, {"type": "string"}]},
                {"minItems": 2, "maxItems": 2, "prefixItems": [{"const": "age_hours"}, {"enum": ["occurred_at", "created_at", "last_accessed"]}]},
                {"minItems": 2, "maxItems": 2, "prefixItems": [{"const": "const"}, {"type": "number"}]},
                {"minItems": 2, "maxItems": 2, "prefixItems": [
                    {"enum": ["sum", "max"]}, {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/expression"}}]},
                {"minItems": 2, "maxItems": 2, "prefixItems": [{"const": "normalize"}, {"$ref": "#/$defs/expression"}]},
                {"minItems": 3, "maxItems": 3, "prefixItems": [{"const": "product"}, {"type": "number"}, {"$ref": "#/$defs/expression"}]},
                {"minItems": 3, "maxItems": 3, "prefixItems": [{"enum": ["decay", "saturate"]}, {"$ref": "#/$defs/expression"},
                    {"type": "object", "required": ["midpoint", "exponent"], "additionalProperties": {"type": "number"}}]}]}}}'::jsonb,
        'result_scores', '{"rank_field": "rank", "score_field": "score", "native_score_field": "rank_score", "score_range": [0, 1],
            "score_semantics": "query_relative", "calibrated": false, "structured_results_are_scored": false}'::jsonb,
        'variants', coalesce(ranking -> 'variants', '{}'), 'default_candidates', ranking -> 'candidates')
    from (select (_find_definition('conf', 'rank')).spec) as configured (ranking)
$$;

comment on function api_rank_schema is 'The JSON Schemas of a search spec and a rank expression, and the catalog''s own ranking.';
