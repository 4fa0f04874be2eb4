-- The links of a markdown page, each typed by the cues in its own sentence.

-- One row for each link, or for each thing that its sentence says of it. `ordinal` counts the links. `syntax` is wikilink,
-- markdown or bare. `target` has no label, heading or percent-encoding; `defined_as` is the destination that a reference
-- definition gives a wikilink. The last four are those of memseek.sentence_relations, with `doer` as syntax:target, and
-- null without a `grammar` or a cue. A link that is a property's value, and has no cue, has the certainty `property`.
create or replace function memseek.markdown_links(
    body text, context_chars integer default 240, grammar jsonb default null, own jsonb default '{}'
) returns table (
    ordinal integer, syntax text, target text, defined_as text, context text,
    predicate text, link_does boolean, doer text, certainty text
)
language plpgsql immutable rows 10 as $$
declare
    -- Of a sentence, as many are read for cues. Each cue looks at all of them.
    most_chars constant integer := 3000;
    -- A line break inside a paragraph.
    wrap constant text := '\n[ \t>]*[^\s>`]';
    -- A long run that opens nothing is taken whole, or the search would start again from each of its backticks.
    code constant text := '````+|`(?:[^`\n]|``+[^`\n]|' || wrap || ')(?:[^`\n]|``+[^`\n]|' || wrap || ')*`'
        '|``(?:`?[^`\n]|```+[^`\n]|`?' || wrap || ')+``|```(?:`{0,2}[^`\n])+```';
    label constant text := '(?:[^][\\`\n]|\\.|`[^`\n]*(?:\n[^`\n]+)?`|\n[ \t>]*[^][\s>`\\])';
    destination constant text := '(?:<[^<>\n]*>|(?:[^\s()\\]|\\.|\([^\s()]*\))*)';
    title constant text := $re$(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.|'\w)*'|\([^()\n]*\))$re$;
    not_in_path constant text := '][\s<>`(){}"*|,;:!?\\。，、；：！？（）「」“”';
    definition constant text := '^[ \t>]*\[([^][^\n][^][\n]*)\]:[ \t]*\n?[ \t]*(<[^<>\n]*>|[^\s[<]\S*)(?:\s+' || title || ')?[ \t]*$';
    -- Whatever can hide a link is a token too, so that one pass finds both. Paths and URLs are matched
    -- from their first slash: an alternative that opened with any word would be tried again from each of its letters.
    token_pattern constant text := '\[\[(?:[^][\n]|\[[^][\n]*\])+\]\]'
        '|\[(?:' || label || '|\[' || label || '*\])*\]\(\s*' || destination || '(?:\s+' || title || ')?\s*\)'
        '|\[' || label || '+\](?:\[[^][\n]*\])?'
        '|' || code || '|\\[][\\`<]'
        '|<!--(?:[^-\n]|-[^-\n]|--+[^->\n]|-*\n[^-\n])*(?:--+>)?|<(?:code|pre|script|style)\M(?:[^<\n]|<[^/]|\n[^<\n])*'
        '|</?[a-zA-Z][a-zA-Z0-9-]*(?:\s[^][<>]*)?/?>|://[^\s<>`|。，、]*[^\s<>`|。，、.!?]'
        '|/[^' || not_in_path || ']*[^' || not_in_path || '.''’_]';
    -- The end of a sentence, a block, a `Name: value` line or a table's row. Each match costs in proportion to the size
    -- of its pattern, so these many matches are kept apart from the tokens.
    ending constant text := '[.!?]+[*_"”)]*\s|[。！？]|\n[ \t>]*(?:\n|(?=[-*+][ \t]|[0-9]+(?:[.)][ \t]|\.\x03)|[#|]|\**\w+(?: \w+)?\**:))';
    page text collate "C" := memseek.with_plain_spacing(body);
    front_matter text collate "C";
    definitions jsonb;
    sentence text collate "C";
    pieces text[] collate "C";
    token text collate "C";
    inside text collate "C";
    before text collate "C";
    after text collate "C";
    words text collate "C";
    -- The sentence's links. Those that are words of it have their places here in `placed`.
    syntaxes text[];
    targets text[];
    definitions_used text[];
    contexts text[];
    placed integer[];
    typed boolean[];
    -- The first of those whose part in the page has been stated outright.
    known text[] := '{}';
    counted integer := 0;
    previous text collate "C" := '';
    previous_link text;
    has_lists boolean;
    heading text collate "C";
    usual_pronoun text;
    property text;
    stated jsonb;
begin
    if strpos(page, '[') = 0 and strpos(page, '/') = 0 then
        return;
    end if;
    page := replace(replace(replace(replace(page, E'\x01', ' '), E'\x02', ' '), E'\x04', ' '), E'\x05', ' ');
    front_matter := memseek.front_matter(page);
    page := memseek.without_code_blocks(memseek.page_prose(page));
    if strpos(page, ']:') > 0 then
        select jsonb_object_agg(memseek.fold_label(parts[1]), parts[2] order by n desc) into definitions
        from regexp_matches(page, definition, 'gn') with ordinality found (parts, n);
        page := regexp_replace(page, definition, '', 'gn');
    end if;
    -- Each property is a sentence, with the items listed under it, as in `founded: [[Acme]]`;
    -- \x04 opens it.
    if front_matter <> '' then
        front_matter := replace(front_matter, ' = ', ': ');
        page := replace(regexp_replace(front_matter, '\n[ \t]*- ', ', ', 'g'), E'\n', E'\n\n\x04') || E'\n\n' || page;
    end if;
    has_lists := page ~ '(?:[-*+]|1[.)]) \**\[|\n\[\[';
    -- No token spans a blank line, and most paragraphs hold no link, and head no list of them.
    page := array_to_string(array(
        select paragraph from string_to_table(page, E'\n\n') paragraph
        where strpos(paragraph, '[') > 0 or strpos(paragraph, '/') > 0
            or has_lists and (strpos(E'\n' || paragraph, E'\n#') > 0 or rtrim(paragraph, '*_ ') like '%:')), E'\n\n');
    -- A heading is a sentence too, and so is a `name:: value` line.
    if strpos(page, '#') > 0 or strpos(page, ':: ') > 0 then
        page := regexp_replace(page, '^ {0,3}#{1,6}[ \t].*|^[-\w \t]+:: .*', E'\\&\n', 'gn');
    end if;
    page := regexp_replace(replace(page, E'\n[^', E'\n\n[^'), '([DMSJ]r|Mr?s|Prof|St|U\.[SK]|vs|e\.g|i\.e|\n[ \t>]*[0-9]+)\. ', E'\\1.\x03', 'g');

    -- From here on each token stands between two \x01, and \x02 ends a sentence.
    page := regexp_replace(page, token_pattern, E'\x01\\&\x01', 'g');
    page := replace(regexp_replace(page, '\x01[^\x01]*\x01|' || ending, E'\\&\x02', 'g'), E'\x01\x02', E'\x01');
    foreach sentence in array string_to_array(page, E'\x02') loop
        if strpos(sentence, E'\x01[') = 0 and strpos(sentence, E'\x01/') = 0 then
            previous := '';
            if has_lists and (starts_with(ltrim(sentence, E'\n'), '#') or rtrim(sentence, E'*_ \n') like '%:') then
                heading := right(rtrim(sentence, E'*_: \n'), 200);
            end if;
            continue;
        end if;
        pieces := string_to_array(replace(replace(sentence, E'\x03', ' '), E'\x04', ''), E'\x01');
        syntaxes := '{}';
        targets := '{}';
        definitions_used := '{}';
        contexts := '{}';
        placed := '{}';
        before := '';
        words := '';
        for i in 2 .. cardinality(pieces) by 2 loop
            token := pieces[i];
            before := right(before || coalesce(pieces[i - 2], '') || pieces[i - 1], context_chars);
            words := left(words || pieces[i - 1], most_chars);
            target := null;
            defined_as := null;
            if token like '[[%]]' or token like '[%]([[%]])' then
                syntax := 'wikilink';
                inside := case
                    when token like '%)' then left(split_part(token, '([[', -1), -3)
                    -- A YAML list of one link.
                    when token like '[[[%]]]' then substr(left(token, -3), 4)
                    else substr(left(token, -2), 3) end;
                target := btrim(split_part(split_part(replace(inside, '\|', '|'), '|', 1), '#', 1));
                if definitions is not null then
                    defined_as := memseek.link_destination(coalesce(
                        definitions ->> memseek.fold_label(inside), definitions ->> memseek.fold_label(target)));
                end if;
                if strpos(target, '://') > 0 then
                    target := null;
                end if;
            elsif starts_with(token, '[') then
                syntax := 'markdown';
                if token like '%)' then
                    target := memseek.link_destination(
                        substring(ltrim(split_part(token, '](', -1), E' \t\n') from '^' || destination));
                elsif definitions is not null then
                    target := memseek.link_destination(definitions ->> memseek.fold_label(
                        left(split_part(replace(token, '][]', ']'), '[', -1), -1)));
                end if;
            elsif starts_with(token, '/') then
                syntax := 'bare';
                inside := substring(right(pieces[i - 1], 100) from '[^' || not_in_path || ']+$');
                target := ltrim(inside, '''_') || regexp_replace(token, '#.*|[''’]s$', '');
                words := left(words, length(words) - coalesce(length(inside), 0));
            end if;
            if coalesce(target, '') = '' then
                -- Code and links that lead outside are things with names; tags and comments are nothing.
                words := words || case when left(token, 1) in ('`', '[') and length(token) > 3 then ' Something ' else ' ' end;
                continue;
            end if;

            after := concat(pieces[i + 1], pieces[i + 2], pieces[i + 3], pieces[i + 4], pieces[i + 5], pieces[i + 6], pieces[i + 7]);
            context := right(before, greatest(context_chars / 2, context_chars - length(token) - length(after)));
            contexts := contexts || left(btrim(replace(context || token || left(after, context_chars), E'\n', ' '), E' \t>|'), context_chars);
            syntaxes := syntaxes || syntax;
            targets := targets || target;
            definitions_used := definitions_used || defined_as;
            -- "and/or", "24/7" and "founder/CEO" look like bare links, and must not take a cue away from a real one.
            if syntax = 'bare' and (target = 'and/or' or target <> lower(target) or ascii(target) <= ascii('9')) then
                words := words || target;
            else
                words := words || E'\x01';
                placed := placed || cardinality(targets);
            end if;
        end loop;

        words := left(words || pieces[cardinality(pieces)], most_chars);
        property := case when strpos(sentence, E'\x04') > 0 or strpos(words, '::') > 0 then memseek.property_of_links(words) end;
        -- A list's item that opens with a link, or a line of links, goes on from the heading or the line that leads up to it.
        if heading is not null and starts_with(ltrim(words, E'\n'), '#') then
            heading := null;
        elsif heading is not null and words ~ '^[\s>]*(?:(?:[-*+]|[0-9]+[.)]) \**\x01|(?:[\x01\s,]|and)*$)' then
            words := heading || ': ' || substr(words, strpos(words, E'\x01'));
        elsif property is not null then
            words := replace(words, '-', ' ');
        -- A row's first cell, past any date, is a label for the second, and the others say more of it.
        elsif strpos(words, '|') > 0 then
            words := replace(regexp_replace(ltrim(words, E'\n >|-*0123456789'), '\|', ':'), '|', ';');
        end if;
        typed := '{}';
        if placed <> '{}' and grammar is not null and memseek.may_state(words, grammar) then
            if usual_pronoun is null and own ? 'he' and ' ' || lower(words collate "C") like any ('{% he %,% she %,% his %,% her %,% he''%,% she''%}') then
                usual_pronoun := memseek.usual_pronoun(body);
            end if;
            foreach stated in array memseek.sentence_relations(words, grammar, memseek.own_words(own, previous, usual_pronoun)) loop
                ordinal := placed[(stated -> 'link')::integer];
                -- A founder who stands near the word "investment" is no investor.
                continue when stated ->> 'certainty' = 'loose' and targets[ordinal] = any (known);
                if stated @> '{"certainty": null, "link_does": true}' and cardinality(known) < 100 then
                    known := known || targets[ordinal];
                end if;
                typed[ordinal] := true;
                syntax := syntaxes[ordinal];
                target := targets[ordinal];
                defined_as := definitions_used[ordinal];
                context := contexts[ordinal];
                ordinal := counted + ordinal;
                predicate := stated ->> 'predicate';
                link_does := stated -> 'link_does';
                doer := case when stated -> 'doer' = '0' then previous_link
                    else syntaxes[placed[(stated ->> 'doer')::integer]] || ':' || targets[placed[(stated ->> 'doer')::integer]] end;
                certainty := stated ->> 'certainty';
                return next;
            end loop;
        end if;
        predicate := property;
        link_does := null;
        doer := null;
        certainty := case when property is not null then 'property' end;
        for n in 1 .. cardinality(targets) loop
            continue when typed[n];
            ordinal := counted + n;
            syntax := syntaxes[n];
            target := targets[n];
            defined_as := definitions_used[n];
            context := contexts[n];
            return next;
        end loop;
        counted := counted + cardinality(targets);
        previous := case when words like E'%\n\n' then '' else words end;
        previous_link := syntaxes[placed[1]] || ':' || targets[placed[1]];
    end loop;
end $$;

-- The name of a property that holds links and nothing else, as a predicate: `Reports to: [[Maya]]` gives reports_to.
create or replace function memseek.property_of_links(line text) returns text
language plpgsql immutable parallel safe as $$
declare
    name constant text := replace(memseek.fold_name(btrim(split_part(line, ':', 1), E' \t\n"\'-')), ' ', '_');
begin
    return case when translate(substr(line, strpos(line, ':')), E':[]"\', \t\n\x01', '') = '' and length(name) between 1 and 64
        and strpos(name, E'\x01') = 0 then name end;
end $$;

-- Reference labels match in any case and spacing.
create or replace function memseek.fold_label(label text) returns text
language sql immutable parallel safe
return lower(btrim(regexp_replace(label collate "C", '\s+', ' ', 'g')) collate memseek.unicode);

-- The page that a markdown destination names, or null if it leads outside.
create or replace function memseek.link_destination(destination text) returns text
language plpgsql immutable strict as $$
begin
    destination := btrim(destination, '<>');
    if destination collate "C" ~ '^(?:[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.)' then
        return null;
    end if;
    destination := replace(replace(split_part(split_part(destination, '#', 1), '?', 1), '&amp;', '&'), '\', '');
    return case when strpos(destination, '%') > 0 then memseek.percent_decoded(destination) else destination end;
end $$;
