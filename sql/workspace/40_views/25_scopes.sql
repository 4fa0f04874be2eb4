-- The entities of a search spec, or of one of its sources.

-- Not inlinable: the planner would call _named_entities for an estimate, and fail, even where entities are named.
create or replace function _scope_entities(scope jsonb) returns text[]
language plpgsql stable as $$
begin
    if _listed(scope -> 'entities') is null then
        return _named_entities(null);
    end if;
    return _listed(scope -> 'entities');
end $$;
