-- The form of a search spec that has lost its nulls. Catalogs are held to the pydantic model SearchSpec, and a test
-- keeps the two the same.
create or replace function memseek.search_spec_schema() returns jsonb
language plpgsql immutable parallel safe as $$
declare
    closed constant jsonb := '{"type": "object", "additionalProperties": false}';
    names constant jsonb := '{"type": "array", "items": {"type": "string"}}';
    moment constant jsonb := '{"type": "string", "format": "date-time"}';
    how_many constant jsonb := '{"type": "integer", "minimum": 1, "maximum": 100}';
    natural_number constant jsonb := '{"type": "integer", "minimum": 0, "exclusiveMaximum": 2147483648}';
    weight constant jsonb := '{"type": "number", "minimum": 0.000001, "maximum": 1000000}';
    -- What a whole spec shares with each of its sources.
    selection constant jsonb := jsonb_build_object(
        'mode', '{"type": "string", "enum": ["hybrid", "vector", "text", "recent", "structured"]}'::jsonb,
        'scope', closed || jsonb_build_object('properties', jsonb_build_object(
            'entities', names || '{"maxItems": 100}',
            'entity_prefix', '{"type": "string", "maxLength": 255}'::jsonb,
            'collections', names,
            'collection_versions', '{"type": "object", "additionalProperties": {
                "type": "array", "minItems": 1, "maxItems": 100,
                "items": {"type": "integer", "minimum": 1, "exclusiveMaximum": 2147483648}}}'::jsonb,
            'types', names,
            'status', '{"type": "string", "enum": ["active", "draft", "all"]}'::jsonb,
            'versions', '{"type": "string", "enum": ["current", "all"]}'::jsonb,
            'keyed', '{"enum": [true, false, "any"]}'::jsonb,
            'as_of', moment, 'occurred_after', moment, 'occurred_before', moment,
            'depth_lte', natural_number, 'exclude_thread', names -> 'items', 'exclude_from', natural_number)),
        'where', '{"type": "object"}'::jsonb,
        'order_by', jsonb_build_object('type', 'array', 'maxItems', 8, 'items', closed || '{"required": ["field"], "properties": {
            "field": {"type": "string"}, "direction": {"type": "string", "enum": ["asc", "desc"]}}}'),
        'k', how_many,
        'rank', '{"type": "array"}'::jsonb,
        'params', closed || '{"properties": {"candidates": {"type": "integer", "minimum": 1, "maximum": 1000}}}');
begin
    return closed || jsonb_build_object('properties', selection || jsonb_build_object(
        'q', '{"type": "string", "maxLength": 8192}'::jsonb,
        'embedding', '{"anyOf": [{"type": "array", "items": {"type": "number"}}, {"type": "string"}]}'::jsonb,
        'min_relevance', '{"type": "number", "minimum": 0, "maximum": 1}'::jsonb,
        'sources', jsonb_build_object('type', 'array', 'minItems', 1, 'maxItems', 8, 'items', closed || jsonb_build_object(
            'required', array['name'], 'properties', selection || jsonb_build_object('name', names -> 'items', 'weight', weight))),
        'fuse', closed || jsonb_build_object('properties', jsonb_build_object(
            'kind', '{"type": "string", "const": "rrf"}'::jsonb, 'rank_constant', natural_number)),
        'boost', '{"type": "array"}'::jsonb,
        'graph_boost', closed || jsonb_build_object('required', array['anchor'], 'properties', jsonb_build_object(
            'anchor', names -> 'items', 'graph', names -> 'items', 'depth', how_many || '{"maximum": 4}',
            'weight', weight, 'limit', how_many)),
        'rerank', closed || '{"properties": {
            "backend": {"type": "string", "enum": ["none", "llm_judge"]}, "top_n": {"type": "integer", "minimum": 1, "maximum": 20}}}',
        'include', '{"type": "array", "items": {"type": "string", "enum": [
            "text", "content", "passage", "excerpt", "matched", "signals", "scores", "collection", "collection_version", "entity",
            "type", "key", "status", "depth", "occurred_at", "created_at", "run_id"]}}'::jsonb,
        'fields', names || '{"maxItems": 16}',
        'annotations', names || '{"maxItems": 16}',
        'render', '{"type": "boolean"}'::jsonb,
        'fence', closed || '{"properties": {
            "tag": {"type": "string", "pattern": "^[A-Za-z][A-Za-z0-9_-]{0,63}$"}, "preamble": {"type": "string"}}}'));
end $$;
