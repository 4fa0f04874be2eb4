-- The links of a markdown page, each typed by the cues in its own sentence.

-- `cues` is a list of {predicate, pattern}. The predicate of the last cue in the text (or of the first), with
-- 'mentions' for one that its clause negates; null without a cue. `any_cue` is all the patterns as one, so that
-- each need only be tried from where the first of them matches.
create or replace function memseek.cued_predicate(words text, cues jsonb, any_cue text, last boolean) returns text
language plpgsql immutable parallel safe as $$
declare
    first_cue integer;
    cue_start integer;
    cue_end integer;
    best_start integer;
    best_end integer;
    predicate text;
    pattern text collate memseek.unicode;
    occurrence integer;
begin
    if words like '%*%' or words like '%\_%' then
        words := regexp_replace(words collate "C", '\*|\m_+|_+\M', '', 'g');
    end if;
    first_cue := regexp_instr(words collate memseek.unicode, any_cue, 1, 1, 0, 'i');
    if first_cue = 0 then
        return null;
    end if;
    for i in 0 .. jsonb_array_length(cues) - 1 loop
        pattern := cues -> i ->> 'pattern';
        occurrence := case when last then regexp_count(words collate memseek.unicode, pattern, first_cue, 'i') else 1 end;
        continue when occurrence = 0;
        cue_start := regexp_instr(words collate memseek.unicode, pattern, first_cue, occurrence, 0, 'i');
        continue when cue_start = 0;
        cue_end := regexp_instr(words collate memseek.unicode, pattern, first_cue, occurrence, 1, 'i');
        if predicate is null or (case when last then cue_end > best_end else cue_start < best_start end) then
            predicate := cues -> i ->> 'predicate';
            best_start := cue_start;
            best_end := cue_end;
        end if;
    end loop;
    -- The link may belong to a later clause: "founded a bakery and later visited", "Founded in 2019, Acme rivals".
    if last and length(words) - best_end > 4 and substr(words, best_end) collate "C"
        ~ (';|\m(?:but|while|because)\M.*\w|^ in \d{4}[^,]*, (?!by)\w+ \w|'
            '\w and (?:(?:later|then|also|now) )?(?:\w+(?:ed|s)|met|left)(?: (?:with|at|to|about|the))* *$') then
        return null;
    end if;
    -- Before the cue, a negation holds until its clause ends. After it, as in "invested in Beta, not", until the link.
    if (left(words, best_start - 1) || E'\x01' || case when last then substr(words, best_end) else '' end) collate "C"
        ~* ('(?:\m(?:not(?! only| just)|never|no|neither|nor|cannot|without|nobody|declined|refused|denied|denies'
            '|stopped|passed on|decided against|instead of|rather than)|n[''’]t)\M(?:,[^,;]*,|(?: \w+,)+(?: \w+)? n?or)?'
            '(?:(?!\m(?:and|but|then|so|because|since|until|when|before|after)\M)[^,;:])*(?:\x01|$)') then
        return 'mentions';
    end if;
    return predicate;
end $$;

-- One row for each link, in order. `syntax` is wikilink, markdown or bare. `target` has no label, heading or
-- percent-encoding; `defined_as` is the destination that a reference definition gives a wikilink. `predicate`
-- is null where the sentence has no cue.
create or replace function memseek.markdown_links(body text, cues jsonb default '[]', context_chars integer default 240)
returns table (syntax text, target text, defined_as text, predicate text, context text)
language plpgsql immutable rows 10 as $$
declare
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
    -- The end of a sentence, a block, a `Name: value` line or a table cell. Each match costs in proportion to the size
    -- of its pattern, so these many matches are kept apart from the tokens.
    ending constant text := '[.!?]+[*_"”)]*\s|[。！？|]|\n[ \t>]*(?:\n|(?=[-*+][ \t]|[0-9]+[.)][ \t]|#|\**\w+(?: \w+)?\**:))';
    any_cue text;
    page text collate "C" := replace(replace(memseek.with_plain_spacing(body), E'\x01', ' '), E'\x02', ' ');
    front_matter text collate "C" := memseek.front_matter(page);
    definitions jsonb;
    sentence text collate "C";
    pieces text[] collate "C";
    token text collate "C";
    inside text collate "C";
    before text collate "C";
    after text collate "C";
    words text collate "C";
    carried text;
begin
    if strpos(page, '[') = 0 and strpos(page, '/') = 0 then
        return;
    end if;
    page := memseek.without_code_blocks(substr(page, length(front_matter) + 1));
    if strpos(page, ']:') > 0 then
        select jsonb_object_agg(memseek.fold_label(parts[1]), parts[2] order by n desc) into definitions
        from regexp_matches(page, definition, 'gn') with ordinality found (parts, n);
        page := regexp_replace(page, definition, '', 'gn');
    end if;
    -- A heading is a sentence. So is each property, with the items listed under it, as in `founded: [[Acme]]`.
    page := regexp_replace(page, '^ {0,3}#{1,6}[ \t].*', E'\\&\n', 'gn');
    if front_matter <> '' then
        page := replace(regexp_replace(front_matter, '\n[ \t]*- ', ', ', 'g'), E'\n', E'\n\n') || page;
    end if;
    -- No token spans a blank line, and most paragraphs hold no link.
    page := array_to_string(array(
        select paragraph from string_to_table(page, E'\n\n') paragraph
        where strpos(paragraph, '[') > 0 or strpos(paragraph, '/') > 0), E'\n\n');
    page := regexp_replace(replace(page, E'\n[^', E'\n\n[^'), '([DMSJ]r|Mr?s|Prof|St|U\.[SK]|vs|e\.g|i\.e)\. ', E'\\1.\x03', 'g');
    for i in 0 .. jsonb_array_length(cues) - 1 loop
        any_cue := concat_ws('|', any_cue, '(?:' || (cues -> i ->> 'pattern') || ')');
    end loop;

    -- From here on each token stands between two \x01, and \x02 ends a sentence.
    select string_agg(case when n % 2 = 1 then regexp_replace(piece, ending, E'\\&\x02', 'g') else piece end, E'\x01') into page
    from string_to_table(regexp_replace(page, token_pattern, E'\x01\\&\x01', 'g'), E'\x01') with ordinality split (piece, n);
    foreach sentence in array string_to_array(coalesce(page, ''), E'\x02') loop
        continue when strpos(sentence, E'\x01[') = 0 and strpos(sentence, E'\x01/') = 0;
        pieces := string_to_array(replace(sentence, E'\x03', ' '), E'\x01');
        carried := null;
        before := '';
        words := '';
        for i in 2 .. cardinality(pieces) by 2 loop
            token := pieces[i];
            before := right(before || coalesce(pieces[i - 2], '') || pieces[i - 1], context_chars);
            words := right(words || pieces[i - 1], context_chars);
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
                words := left(words, -coalesce(length(inside), 0));
            end if;
            if coalesce(target, '') = '' then
                words := words || ' ';
                continue;
            end if;

            after := left(pieces[i + 1], context_chars);
            predicate := null;
            if any_cue is not null then
                predicate := coalesce(
                    memseek.cued_predicate(case when carried = 'mentions' and split_part(ltrim(words, ', '), ' ', 1) in ('or', 'nor') then 'not ' else '' end || words, cues, any_cue, true),
                    -- "founded [[a]] and [[b]]" types both links; "founded [[a]] with [[b]]" only the first.
                    case when carried is not null and words ~* '(?:^|[,&/]|\m(?:and|n?or|as well as|then))(?:\W|\m(?:the|in|at|also)\M)*$' then carried end,
                    -- A cue that leads up to another link is that link's.
                    case when i + 1 = cardinality(pieces) and btrim(after, E'. \n') <> '' then
                        memseek.cued_predicate(regexp_replace(after, '(?:;|\m(?:and|but|while)\M).*', '', 'i'), cues, any_cue, false) end);
            end if;
            -- "and/or", "24/7" and "founder/CEO" look like bare links, and must not take a cue away from a real one.
            if syntax = 'bare' and (target = 'and/or' or target <> lower(target) or ascii(target) <= ascii('9')) then
                words := words || target;
            else
                words := '';
                carried := predicate;
            end if;

            after := concat(pieces[i + 1], pieces[i + 2], pieces[i + 3], pieces[i + 4], pieces[i + 5], pieces[i + 6], pieces[i + 7]);
            context := right(before, greatest(context_chars / 2, context_chars - length(token) - length(after)));
            context := left(btrim(replace(context || token || left(after, context_chars), E'\n', ' '), E' \t>|'), context_chars);
            return next;
        end loop;
    end loop;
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
