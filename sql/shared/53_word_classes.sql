-- An English sentence as a string of word classes, one character each, for the rules of 54_relations.sql.
--
--   L  a link                     V  a cue that is a verb          v  another verb         ,  a comma, dash or bracket
--   S  the page, by its name      R  a cue that names a role       b  be, become           &  and
--   P  the page, as he or she     D  a cue that names a deed       w  any other word       /  or
--   T  the page, as a thing       X  a cue with no grammar         a  a, an                |  a new clause
--   A  the last sentence's link   e  a cue's word after a gap      t  the, this, some      :  a colon
--   O  anyone else                p  at, in, to, for               =  as                   r  who
--   s  the page's                 g  of        y  by               i  including, like      q  which, that, where
--   o  anyone else's              m  with, on  f  from             !  not, or not yet      '  a link's 's
--   W  whose
--
-- Words are looked up, not matched: PostgreSQL's patterns cost in proportion to their size, and it keeps only 32 compiled.

-- '' is for a word that changes nothing.
create or replace function memseek.function_words() returns jsonb
language plpgsql immutable parallel safe as $$
begin
    return (
        select jsonb_object_agg(word, class) from (values
            ('a', 'a an another'),
            ('t', 'the only this these those some several many both each all other various numerous multiple two three four five'),
            ('b', 'is are was were be been being am ''re ''m become becomes became remain remains remained named appointed promoted turned'),
            ('v', 'has have had having do does did ''ve ''d began begins begun took takes left leaves met meets spent spends led '
                'won wins built builds ran runs went goes came comes made makes said says sits sat holds held brought brings got gets '
                'gave gives wrote writes grew sold bought kept keeps knew knows saw told thinks thought serves acts continues helps '
                'maintains uses lives born quit'),
            ('=', 'as'), ('g', 'of'), ('y', 'by'), ('f', 'from'), ('p', 'at @ in into to for behind'),
            ('m', 'with on about along alongside through over under during near between among against across via around up out off'),
            ('i', 'include includes included including like namely notably comprises features lists span spans'),
            (',', ','), (':', ':'), ('&', 'and & plus'), ('/', 'or nor'), ('r', 'who'), ('q', 'which that where whom'),
            ('|', '; but while whereas because although though after before when since until so once following'),
            ('!', 'not never no neither cannot without nobody none declined declines refused refuses denied denies stopped '
                'passed rejected instead rather failed if whether unless might may could would should will ''ll wants wanted hopes '
                'hoped hoping plans planned planning intends considered considering considers seeks seeking looking applied asked invited '
                'interviewed interviewing potential prospective possible candidate almost nearly'),
            ('O', 'he she they it i we you me us him them someone somebody everyone anyone'), ('o', 'his her their its my our your'), ('W', 'whose'),
            ('w', 'such key notable current former main major new past senior chief strategic technical seed pre-seed series one member part'),
            ('', 'also now then later still already again just ever first soon today yesterday here there together too very '
                'well even yet long often always afterwards meanwhile however therefore thus earlier more most herself himself '
                'itself themselves longer ago million billion inc ltd llc gmbh corp dr mr mrs ms prof co '
                'january february march april june july august september october november december '
                'jan feb mar apr jun jul aug sep sept oct nov dec q1 q2 q3 q4 early late mid')
        ) as listed (class, words), string_to_table(words, ' ') as word);
end $$;

-- Punctuation that has a class becomes a word, and the rest goes. A link is \x01.
create or replace function memseek.spaced_words(sentence text) returns text
language sql immutable parallel safe
return replace(replace(replace(replace(replace(replace(replace(replace(replace(replace(
    -- translate() costs a step for each character and each letter in its list.
    case when sentence collate "C" ~ '[][’()—–?!*_"“”#>|~\t]' then translate(sentence, E'’()—–.?!*_"“”[]#>|~\n\t', ''',,,,                ')
        else replace(replace(sentence, '.', ' '), E'\n', ' ') end,
    ' - ', ','), ',', ' , '), ';', ' ; '), ':', ' : '), 'n''t', ' not'), '''', ' '''), '/', ' or '), E'\x01', E' \x01 '), 'co-', 'co '), 'Co-', 'Co ');

-- A plan's cues, made quick to look up. `cues` has each under its first word, the longest first, with the `rest` of its
-- words as lists of alternatives; a noun may be plural. `keywords` has the longest word of each that can state something.
create or replace function memseek.grammar(cues jsonb) returns jsonb
language sql immutable parallel safe as $$
    with spelt as (
        select listed.n, phrase.n as nth, cue - 'written' as cue, (
            select jsonb_agg(array(
                select word || plural from string_to_table(part, '/') as word, unnest('{"",s}'::text[]) as plural
                where plural = '' or cue ->> 'class' in ('R', 'D') and length(word) > 2 and word not like '%s') order by place)
            from string_to_table(written, ' ') with ordinality as parts (part, place)) as words
        from jsonb_array_elements(cues) with ordinality as listed (cue, n),
            jsonb_array_elements_text(cue -> 'written') with ordinality as phrase (written, n)
    )
    select jsonb_build_object(
        'cues', (
            select coalesce(jsonb_object_agg(first, opened), '{}') from (
                select first, jsonb_agg(cue || jsonb_build_object('rest', words - 0) order by jsonb_array_length(words) desc, n, nth) as opened
                from spelt, jsonb_array_elements_text(words -> 0) as first group by first) as by_first),
        'keywords', (
            select coalesce(jsonb_object_agg(keyword, true), '{}') from spelt, jsonb_array_elements_text((
                select part from jsonb_array_elements(words) as part
                order by (select min(length(word)) from jsonb_array_elements_text(part) as word) desc limit 1)) as keyword
            where not cue ? 'asks'),
        'patterns', jsonb_path_query_array(cues, '$[*] ? (exists (@.pattern))'))
$$;

-- The places of the words of a cue that starts at `start`, or null. A gap is up to five words of one clause.
create or replace function memseek.cue_places(words text[], start integer, rest jsonb) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    places integer[] := array[start];
    reach integer := 1;
    found_at integer;
begin
    for part in 0 .. jsonb_array_length(rest) - 1 loop
        if rest -> part ? '*' then
            reach := 6;
            continue;
        end if;
        found_at := null;
        for place in start + 1 .. cardinality(words) loop
            if rest -> part ? words[place] then
                found_at := place;
            end if;
            reach := reach - (reach = 1 or words[place] <> ',')::integer;
            exit when reach = 0 or found_at is not null and rest -> part ? words[place + 1] is not true
                or words[place] in (';', 'and', 'but', 'after', 'before', 'following', 'through');
        end loop;
        if found_at is null then
            return null;
        end if;
        places := places || found_at;
        start := found_at;
        reach := 1;
    end loop;
    return places;
end $$;

-- Numbers, sums, adverbs and the like change nothing, unless a cue has them.
create or replace function memseek.is_filler(written text, lowered text, known jsonb) returns boolean
language sql immutable parallel safe
return written in ('-', '+', 'May') or ascii(lowered) between 48 and 57 or ascii(lowered) in (36, 163, 8364)
    or known ->> lowered is not distinct from ''
    or lowered like '%___ly' and lowered = written and lowered not in ('family', 'assembly', 'namely');

-- `own` maps the words that stand for the page, or for the last sentence's link, to their classes. `found` has the cue
-- of each V, R, D and X, in order, with its place `at` and its first `word`. `asking` admits the cues of questions.
create or replace function memseek.word_classes(
    sentence text, grammar jsonb, own jsonb, asking boolean default false, out classes text, out found_cues jsonb[]
) language plpgsql immutable parallel safe as $$
declare
    known constant jsonb := memseek.function_words();
    written text[];
    words text[];
    word text collate "C";
    class text collate "C";
    last text collate "C" := '|';
    is_capital boolean;
    options jsonb;
    cue jsonb;
    places integer[];
    tails integer[] := '{}';
    taken integer := 0;
begin
    for n in 0 .. jsonb_array_length(grammar -> 'patterns') - 1 loop
        sentence := regexp_replace(translate(sentence, '*', '') collate memseek.unicode,
            grammar -> 'patterns' -> n ->> 'pattern', format(E' \x05%s ', n), 'gi');
    end loop;
    sentence := memseek.spaced_words(sentence);
    select array_agg(as_written), array_agg(lowered) into written, words
    from (select unnest(string_to_array(sentence, ' ')), unnest(string_to_array(memseek.lowered(sentence), ' '))) as w (as_written, lowered)
    where as_written <> '' and (not memseek.is_filler(as_written, lowered, known) or grammar -> 'keywords' ? lowered);

    classes := '|';
    found_cues := '{}';
    for n in 1 .. coalesce(cardinality(words), 0) loop
        word := words[n];
        options := grammar #> array['cues', word];
        -- Most words are none of those below.
        if options is null and n > taken and word = written[n] and ascii(word) > 96 and word not like '%ed' and word not like '%ing'
            and last <> 'P' and not (known ? word or own ? word) and n <> all (tails)
        then
            classes := classes || 'w';
            last := 'w';
            continue;
        end if;
        continue when n <= taken;
        is_capital := word <> written[n];
        class := null;
        if n = any (tails) then
            class := case when word in ('by', 'from') then known ->> word else 'e' end;
        elsif options is not null then
            for choice in 0 .. jsonb_array_length(options) - 1 loop
                cue := options -> choice;
                -- In prose, the bare form of a verb states something only after its subject: "they advise", "did not attend".
                continue when not asking and (cue ? 'asks' or cue ? 'bare' and last not in ('L', 'P', 'A', '!'));
                -- A word for the page is a role only over a list: "advised the team", but "Team:".
                continue when own ->> word = 'T' and cue -> 'rest' = '[]' and coalesce(known ->> words[n + 1], '') not in (':', 'i');
                places := memseek.cue_places(words, n, cue -> 'rest');
                -- "Backed up" and "the founding" are no verbs of ours.
                continue when places is null or cue ->> 'class' = 'V' and (words[n + 1] = 'up' and cardinality(places) = 1 or last = 'a'
                    or last in ('t', 's', 'o', 'D') and word not like '%ed' and not (last = 't' and cue ? 'asks' and cardinality(places) > 1));
                class := cue ->> 'class';
                -- A preposition that ends a noun's cue is read again, as what joins it to its link.
                if class in ('R', 'D') and cardinality(places) = 2 and places[2] = n + 1 and known ->> words[n + 1] in ('p', 'g') then
                    places := array[n];
                end if;
                taken := n;
                while not cue -> 'rest' -> (taken - n) ? '*' and taken + 1 = any (places) loop
                    taken := taken + 1;
                end loop;
                tails := tails || places;
                -- "Chief Technology Officer" names nobody.
                if last = 'O' and class = 'R' and is_capital and written[n] <> upper(word) then
                    classes := left(classes, -1) || 'w';
                end if;
                found_cues := found_cues || (cue || jsonb_build_object('at', length(classes) + 1, 'word', word));
                exit;
            end loop;
        end if;

        if class is not null or memseek.is_filler(written[n], word, known) then
        elsif word = E'\x01' then
            class := 'L';
        elsif ascii(word) = 5 then
            class := 'X';
            found_cues := found_cues || jsonb_build_object(
                'class', class, 'at', length(classes) + 1, 'predicate', grammar -> 'patterns' -> substr(word, 2)::integer -> 'predicate');
        elsif word in ('''s', '''') then
            if last = 'L' then
                class := case when word = '''s' then '''' end;
            elsif words[n - 1] in ('he', 'she', 'it', 'who', 'that') then
                class := 'b';
            elsif word = '''s' or words[n - 1] like '%s' then
                classes := left(classes, -1);
                class := case when last in ('S', 'T') then 's' else 'o' end;
            end if;
        elsif word in ('he', 'she', 'they', 'it', 'i') then
            class := coalesce(own ->> word, 'O');
        -- As an object the page is like its name, which is a subject only where it stands as one.
        elsif word = 'him' or word = 'her' and (n = cardinality(words) or known ->> words[n + 1] in ('p', 'm', 'f', '=', 'a', 't', ',', '|')) then
            class := case when own ->> case word when 'him' then 'he' else 'she' end = 'P' then 'S' else 'O' end;
        elsif word in ('his', 'her', 'their', 'its') then
            class := case when own ->> case word when 'his' then 'he' when 'her' then 'she' when 'its' then 'it' else 'they' end
                in ('P', 'T') then 's' else 'o' end;
        -- "Series A" has no article, "not only" no denial, and "as well as" is "and".
        elsif word = 'a' and words[n - 1] = 'series' or word = 'not' and words[n + 1] = 'only' then
            taken := n + (word = 'not')::integer;
        elsif word || ' ' || words[n + 1] in ('as as', 'such as', 'among them', 'on board') then
            class := case word when 'as' then '&' when 'on' then 'm' else 'i' end;
            taken := n + 1;
        -- "A key member of the team" has the role of the team.
        elsif word in ('one', 'member', 'part') and words[n + 1] = 'of' then
            classes := rtrim(classes, 'atw');
            class := 'a';
            taken := n + 1;
        -- "Led by [[Maya]] alongside [[Omar]]" is a list, but not "founded [[Acme]] alongside [[Omar]]".
        elsif word in ('alongside', 'along') and last in ('L', ',') and classes ~ '[yfi:]L[^vVb|]*$' then
            class := '&';
            taken := n + (word = 'along')::integer;
        elsif known ? word then
            class := known ->> word;
        elsif own ->> word = 'T' and last in ('|', 't', 'w') then
            class := 'T';
        elsif own ->> word = 'S' and (is_capital or last = '|') then
            class := case when last not in ('S', 'O') then 'S' end;
        elsif word like '%__ed' and (not is_capital or last = '|' and length(word) > 4)
            or not is_capital and (last = 'P' or word like '%__ing' and last in ('L', 'S', 'b', ','))
        then
            class := 'v';
        elsif starts_with(word, '''') or last = '|' and word like '%___ly' and word not in ('emily', 'kelly', 'molly', 'sally', 'billy') then
        -- A capital that opens a sentence makes a name only if what follows could follow a subject.
        elsif is_capital and (n > 1 or word not like '%ing' and (
            known ->> words[2] in ('v', 'b', 'r', '&', '!') or grammar #>> array['cues', words[2], '-1', 'class'] = 'V' and not known ? words[2]
            or words[2] like '%ed' or words[2] like '%s' and not known ? words[2] or words[2] <> written[2] or words[2] = ',' and (words[3] in ('a', 'an', 'who', 'which') or words[3] like '%ed')))
        then
            if last in ('S', 'O') then
                classes := left(classes, -1);
            end if;
            class := 'O';
        else
            class := 'w';
        end if;
        -- What is left of a number or a date joins nothing.
        if class is not null and last || class not in (',,', '::', ':,', '|,', '|/', 't/', 'p/') then
            classes := case when last || class in ('p=', 'mp') then left(classes, -1) else classes end || class;
            last := class;
        end if;
    end loop;
end $$;
