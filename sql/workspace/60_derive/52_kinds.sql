-- `emit.kinds`: the model sorts each statement, and its kind gives the content or skips it. A small model cannot keep quiet
-- about a greeting, but it can call it one.

-- Whether an English sentence begins with its subject, which a command does not. `said` tells a name from a verb.
create or replace function _has_subject(words text, said text) returns boolean language sql immutable as $$
    select words ~* '^(I|we|he|she|they|it|my|our|his|her|their|the|an?|this|that|there)\M'
        or words ~ '^\w+(['']s| (is|was|are|were|has|had|will))\M' and words !~* '^let\M'
        or substring(words from '^[[:upper:]]\w+') in (select name[1] from regexp_matches(said, '(?<=\w )(\w+)', 'g') as name)
$$;

create or replace function _obliges(words text) returns boolean language sql immutable as $$
    select words ~* ('\m(must|should|shall|may not|needs?|wants?|expects?|requires?|required|allowed|forbidden|you|your|please|'
        'from now on|going forward|in (the )?future|whenever|(every|each) time)\M')
$$;

-- A small model calls "I have a daughter" a rule, and then gives itself away by writing "The user has a daughter".
-- It writes a real rule in that way too, and then the person's own words say it better.
create or replace function _as_meant(draft jsonb, described text) returns jsonb language sql immutable as $$
    select case when described is null or not _has_subject(words, said) or _obliges(words) or words ~* '\m(always|never)\M' then draft
        when _obliges(said) then draft || jsonb_build_object('text', said)
        else draft || jsonb_build_object('kind', described) end
    from coalesce(draft ->> 'text', '') as words, coalesce(draft ->> 'said', '') as said
$$;

-- Each draft with the content that its kind stands for, less those of a kind that is skipped. A quotation that the model
-- has sorted as something else already is not also a command.
create or replace function _of_kinds(drafts jsonb, emit jsonb) returns jsonb language sql immutable as $$
    select case when coalesce(emit -> 'kinds', '{}') = '{}' or jsonb_typeof(drafts) <> 'array' then drafts else (
        select coalesce(jsonb_agg(case when content is null then draft
            else draft - 'kind' || jsonb_build_object('content', content || coalesce(draft -> 'content', '{}')) end order by place), '[]')
        from (
            select given, place, emit -> 'if_described' ->> (given ->> 'kind') as described,
                first_value(given ->> 'kind') over (partition by given ->> 'said' order by place) as first_kind
            from jsonb_array_elements(drafts) with ordinality as listed (given, place)) as sorted,
            _as_meant(given, described) as draft, jsonb_extract_path(emit, 'kinds', draft ->> 'kind') as content
        where content is distinct from '"skip"' and (described is not null and first_kind <> given ->> 'kind'
            and not _obliges(given ->> 'said') and given ->> 'said' !~* '\m(always|never)\M') is not true) end
$$;
