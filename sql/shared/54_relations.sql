-- Who does what to whom in one sentence, read from its word classes (53_word_classes.sql).
--
-- A party to a relation is a list of the places of links, or one of these, so that 0 and -1 are the page:
--   {0} nobody is named    {-1} the page    {-2} someone else    {-3} the last sentence's link    {-4} the page, as "it"

create or replace function memseek.party_of_class(class text, place integer) returns integer[]
language sql immutable parallel safe
return array[case class when 'L' then place when 'S' then -1 when 'P' then -1 when 's' then -1 when 'A' then -3 when 'T' then -4 else -2 end];

-- The party that the noun phrase at `start` names, with every link of a list; null if none starts there.
create or replace function memseek.party_after(classes text, start integer) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    rest text collate "C" := substr(classes, start);
    lead_in text collate "C" := case when rest like 'L%' then 'L' else
        substring(rest from '^:?(?:t[wO]*g|[atsowRDT]*,?q?i[p:]?|[tso][wRT]+,|[atw]+:)?(?:w*Dp)?(?:[atsowRD]|Ow?R)*L') end;
    follows_verb constant boolean := strpos(translate(left(classes, start), 'Vb', 'vv'), 'v') > 0;
    between text collate "C";
    links integer[] := '{}';
begin
    if lead_in is null then
        lead_in := ltrim(rest, ':t');
        return case when left(lead_in, 1) in ('S', 'T', 'P', 'A', 'O', 'a', 's', 'o', 'w', 'R', 'D')
            then memseek.party_of_class(case when lead_in like 'Sw%' or lead_in like 's%' then 'O' else left(lead_in, 1) end, 0) end;
    end if;
    loop
        start := start + length(lead_in);
        rest := substr(rest, length(lead_in) + 1);
        -- "[[Maya]]'s idea" is not Maya, and in "and [[Omar]] left" another clause has begun.
        exit when rest like '''%' and ltrim(rest, '''wO') not like 'e%'
            or links <> '{}' and follows_verb and (left(rest, 1) in ('v', 'V', 'b') or rest like 'w%' and between = ',');
        links := links || start - 1;
        between := split_part(rest, 'L', 1);
        exit when between = rest or rest !~ '^(?:p?(?:,[^vVb|,&/L][^|L]*,|,v,)?[,&/]*[tpyf]?L|mw+,?&Lm)' or translate(between, ',&/', '') = between;
        lead_in := between || 'L';
    end loop;
    return coalesce(nullif(links, '{}'), '{-2}');
end $$;

-- The same for an object. "The founders" or "the team" of nobody in particular stands for the page.
create or replace function memseek.object_after(classes text, start integer) returns integer[]
language sql immutable parallel safe
return case when substr(classes, start, 2) = 'tR' and left(ltrim(substr(classes, start), 'tR'), 1) not in ('g', 'p', 'L', ',', ':')
    or ltrim(substr(classes, start), 't') like any ('{Ti%,Si%}') then '{-4}' else memseek.party_after(classes, start) end;

-- The links of the list that ends `before`, if the list opens its clause or may stand `anywhere`; else the last alone.
create or replace function memseek.links_ending(before text, anywhere boolean default false) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    start integer := length(rtrim(before, 'L,&/'));
begin
    if before like any ('{%|P&L,%|S&L,%|pP&L,%\,P&L,%\,S&L}') then
        return array[-1, length(before)];
    elsif not anywhere and right(rtrim(left(before, start), 'twR'), 1) not in ('|', ':', 'q') and substr(before, start + 1, 1) <> ',' or right(before, 2) = ',L' then
        return array[length(before)];
    end if;
    return array(select place from generate_series(start + 1, length(before)) as place where substr(before, place, 1) = 'L');
end $$;

-- What a "who", a "which" or a participle after `before` speaks of: "[[Acme]], a start-up", or the subject of "is a start-up".
create or replace function memseek.antecedent(before text) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    named constant text collate "C" := rtrim(before, ',');
    described constant text collate "C" := rtrim(rtrim(named, 'wOTRD'), 'ats');
begin
    if right(named, 1) in ('L', 'S', 'P') or named in ('|T', '|tT') then
        return memseek.party_of_class(right(named, 1), length(named));
    elsif described <> named and right(described, 2) in ('L,', 'S,') then
        return memseek.party_of_class(left(right(described, 2), 1), length(described) - 1);
    elsif rtrim(named, 'wOTRDgpmvt') like '%ba' then
        return memseek.subject_before(left(rtrim(named, 'wOTRDgpmvt'), -1));
    elsif described like '%b' or described = '|' and named not like '|t%' and named not like '%O' then
        return memseek.subject_before(described);
    end if;
    return '{-2}';
end $$;

-- The subject of the clause that `before` leaves open. A clause that names none has that of the one before it.
create or replace function memseek.subject_before(before text) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    marks text collate "C";
    clause text collate "C";
    head text collate "C";
    opener text collate "C";
    start integer;
begin
    -- What is said has a subject of its own: "Maya says Omar works at".
    head := rtrim(before, 'vb');
    if right(head, 2) in ('vO', 'vL') then
        return memseek.party_of_class(right(head, 1), length(head));
    end if;
    -- An aside between a subject and its verb is blanked: "[[Maya]], a chemist, founded".
    before := before || 'V';
    head := case when before like '%,%,%' then substring(before from ',(?:[rq][^,]*|[atsoRwO=][^,vVb|]*|L),[vVb]') end;
    if head like ',L,_' then
        before := replace(before, 'w' || head, 'w_L_' || right(head, 1));
    elsif head is not null then
        before := replace(before, head, repeat('_', length(head) - 1) || right(head, 1));
    end if;
    marks := translate(before, ',&/:qrVb!', '||||||vvv');
    while marks <> '' loop
        clause := split_part(marks, '|', -1);
        start := length(marks) - length(clause);
        marks := left(marks, start - 1);
        opener := substr(before, start, 1);
        head := rtrim(split_part(clause, 'v', 1), '_');
        if opener = 'r' or opener = 'q' and head = '' then
            return memseek.antecedent(left(before, start - 1));
        elsif translate(clause, 'PA', '') <> clause then
            return case when strpos(clause, 'P') > 0 then '{-1}' else '{-3}' end;
        end if;
        -- Without a verb that is known, only the start of a sentence shows a subject.
        continue when head = '' or head = clause and (opener <> '|' or left(head, 1) not in ('L', 'S', 'T', 'O', 't', 's', 'o'));
        if head like 'tT%' then
            head := 'T';
        elsif head = clause and left(head, 1) in ('L', 'S', 'T') then
            head := left(head, 1);
        elsif left(head, 1) in ('p', 'm', 'f', 'y', '=') then
            continue when right(head, 1) not in ('L', 'S', 'O', 'T') or length(head) = 2 and head not like 'mL';
        elsif translate(head, 'pmgfy', '') <> head then
            if left(head, 1) not in ('L', 'S', 'T') then
                return '{-2}';
            end if;
            head := left(head, 1);
        elsif head like 'Sw%' or head like 'Lw%' then
            head := left(head, 1);
        end if;
        return case
            when head like '%L' then memseek.links_ending(left(before, start + length(head)))
            when head like 'a%' or head like '%s' or head like '%T' and left(head, 1) in ('s', 'o') then '{-2}'
            else memseek.party_of_class(right(head, 1), 0) end;
    end loop;
    return '{0}';
end $$;

-- Whose role or deed a noun is, by the words before it: "[[Acme]]'s CTO", "its backers". Null if they do not say.
create or replace function memseek.possessor(before text) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    bare constant text collate "C" := rtrim(before, 'w');
begin
    return case
        when bare like '%L''' or before like '%L' then array[length(rtrim(bare, ''''))]
        when bare like '%W' then memseek.antecedent(left(bare, -1))
        when right(bare, 1) in ('s', 'o') or right(before, 1) in ('S', 'O') then memseek.party_of_class(right(bare, 1), 0) end;
end $$;

-- Where a role or a deed is nobody's in so many words, it is that of the clause's subject: "[[Beta]] has backers like".
create or replace function memseek.topic(before text) returns integer[]
language plpgsql immutable parallel safe as $$
declare
    subject integer[];
begin
    -- The noun is itself the subject, or the subject is as vague: "Money came through a round". "She hired" keeps to the page.
    if rtrim(before, 'atwRDem') like any ('{%|,%:}') or ltrim(before, '|t') like any ('{wv%,D%,ww%}') then
        return '{0}';
    end if;
    subject := memseek.subject_before(rtrim(before, 'atwRDem,'));
    return case when subject = '{-3}' then '{0}' else subject end;
end $$;

create or replace function memseek.parties_of_verb(
    classes text, place integer, cue jsonb, out doer integer[], out object integer[], out certainty text
) language plpgsql immutable parallel safe as $$
declare
    before constant text collate "C" := left(classes, place - 1);
    after constant text collate "C" := substr(classes, place + 1);
    agent constant text collate "C" := case when strpos(after, 'y') > 0 then substring(after from '^(?:[&/][vV])?(?:[pm][twOL,]*)*y') end;
    skipped text collate "C";
    subject integer[];
begin
    if agent is not null and cue ->> 'word' not like '%ing' and cue ->> 'word' not like '%s' then
        doer := memseek.party_after(classes, place + length(agent) + 1);
        subject := case when right(before, 1) in ('b', '&', '/', '|', ':')
            then memseek.subject_before(before) else memseek.antecedent(before) end;
    else
        -- Past the cue's later words, unless its link stands among them, and past a second verb: "founded and runs".
        skipped := coalesce(case when after not like 'L%' then substring(after from '^(?:[^|,&Le]*e)+[wO]?[pg]?|^(?:,V)*[&/][vV]') end, '');
        skipped := case when cue -> 'rest' -> -1 ?| '{at,to}' then rtrim(skipped, 'wO') else skipped end;
        -- "Led Globex's round" is not the page's.
        object := coalesce(memseek.object_after(classes, place + length(skipped) + 1), case when skipped like '%o%e%' then '{-2}'::integer[] end);
        if after like ',L%' and right(before, 2) in ('wP', 'TP') then
            object := array[place + 2];
        elsif object is null and rtrim(before, 'vb') like any ('{%qP,%qS,%qT,%qL}') then
            object := memseek.antecedent(left(rtrim(before, 'vb'), -2));
        end if;
        -- "Advising the company are [[Maya]] and [[Omar]]".
        subject := case when before = '|' and ltrim(after, 'tTS') like 'bL%' then memseek.party_after(classes, place + strpos(after, 'L'))
            -- "With [[Omar]] leading", "brought on [[Omar]] to advise".
            when before like '%L' and (rtrim(before, 'L&,') like '%m' or cue ->> 'word' = 'to' and strpos(after, 'L') = 0) then memseek.links_ending(before, anywhere => true)
            else memseek.subject_before(before || case cue ->> 'word' when 'to' then 'p' else '' end) end;
        -- "Joined [[Acme]] as an advisor" and "joined the [[Acme]] board" say more than the verb.
        skipped := split_part(translate(after, ',&', '||'), '|', 1);
        if cue ?| '{certainty,inverse}' and skipped like any ('{%=%R%,%Lp%D%}') or cue ? 'certainty' and (skipped like any ('{%R%,%D%}') or ltrim(after, 'pt') like any ('{Lw%,w%,a%,O%,V%,v%}')) then
            return;
        end if;
    end if;
    -- A clause that opens the sentence has the subject of the next: "After founding [[Beta]], [[Omar]] left".
    if subject = '{0}' and cue ->> 'word' not like '%s' and (agent is not null or cue ->> 'word' like '%ing') then
        skipped := substring(after from '^[^,|]*,[LO][vVbw]');
        subject := case when skipped is null then subject else memseek.party_of_class(left(right(skipped, 2), 1), place + length(skipped) - 1) end;
    end if;
    if doer is null and agent is not null then
        return;
    elsif doer is not null then
        object := subject;
    else
        doer := subject;
        certainty := case when object is null then 'hint' when after like ':%' and doer = '{0}' then 'label' end;
        object := coalesce(object, '{0}');
    end if;
end $$;

create or replace function memseek.parties_of_role(
    classes text, place integer, joins boolean, is_job boolean, out doer integer[], out object integer[], out certainty text
) language plpgsql immutable parallel safe as $$
declare
    before text collate "C" := left(classes, place - 1);
    after text collate "C" := substr(classes, place + 1);
    skipped text collate "C";
    lead_in text collate "C";
    stated boolean;
begin
    -- Roles in a row share what stands around them: "the founder and CEO of", "an investor in and advisor to".
    while rtrim(before, 'wa') like any ('{%R&,%R/,%Rp&,%R}') or rtrim(before, 'w') like '%R,' and after like any ('{&%,\,&%}') loop
        before := left(rtrim(rtrim(rtrim(before, 'wa'), '&/,'), 'p'), -1);
    end loop;
    skipped := substring(after from '^(?:p?[,&/]+a?w*R|[,&/]+w*(?=[pg]L)|R|[aso]w*e)*(?:g[wOR&]{1,3}(?=pt?[LST])|gw{1,3}(?=[p,:b|]|$))?');
    -- Only a job is held past a description of it: "an engineer on the billing team at".
    if is_job and after not like '_L%' then
        skipped := coalesce(substring(after from '^w?[mp][tawOTR]{1,4}(?=pL)'), skipped);
    end if;
    place := place + length(skipped) + 1;
    after := substr(classes, place);
    if left(after, 1) in ('p', 'g') and after not like 'p,%' and after <> 'p' then
        object := memseek.object_after(classes, place + 1);
        -- "An advisor to help with hiring" and "an investor in the seed round" name nobody.
        if object = '{-2}' and left(ltrim(substr(after, 2), 't'), 1) in ('w', 'D') then
            object := null;
        elsif object is not null then
            place := greatest(object[cardinality(object)], place + length(after) - length(ltrim(substr(after, 2), 't'))) + 1;
            after := substr(classes, place);
        end if;
    end if;
    stated := object is not null;
    object := coalesce(object, memseek.possessor(before));
    lead_in := rtrim(case when object[1] between 1 and length(before) then left(before, object[1] - 1) else rtrim(before, 'wOD') end, 'atsoSW');

    if lead_in like any ('{%L=,%S=,%O=,%Sm=,%Lm=}') and not joins and lead_in not like all ('{%bm_=,%wp_=}') or lead_in like any ('{%L&Lm,%wLm}') and before like '%s' and not stated
        or lead_in like '%mLv='
    then
        -- "Brought on [[Omar]] as an advisor", but "works with [[Acme]] as an advisor".
        certainty := case when lead_in like any ('{%pL=,%mL=}') and object is null then 'label' end;
        lead_in := rtrim(lead_in, 'v=m');
        doer := case when lead_in like '%L' then memseek.links_ending(lead_in, anywhere => true) else memseek.party_of_class(right(lead_in, 1), 0) end;
        object := coalesce(object, memseek.topic(rtrim(lead_in, 'LSO&,')));
    elsif after not like all ('{iL%,wiL%,%qiL%,%riL%}') and (right(lead_in, 1) in ('b', '=') and lead_in <> '|=' or right(lead_in, 2) in ('bp', 'bm')
        or joins and lead_in like '%V')
    then
        doer := case when lead_in like '%,=' then memseek.antecedent(left(lead_in, -1)) else memseek.subject_before(lead_in) end;
        if right(lead_in, 2) in ('L=', 'S=', 'T=', 'O=') then
            object := coalesce(object, memseek.party_of_class(left(right(lead_in, 2), 1), length(lead_in) - 1));
        elsif object is null and rtrim(lead_in, 'vb=') like any ('{%qP,%qS}') then
            object := memseek.antecedent(left(rtrim(lead_in, 'vb='), -2));
        end if;
    elsif lead_in like any ('{%RpL\,,%RgL\,}') or stated and right(lead_in, 1) in ('&', '/') and left(after, 1) not in ('v', 'V', 'b')
        and (strpos(lead_in, 'R') > 0 or rtrim(lead_in, '&/,w') like any ('{%ba,%bt,%=a}'))
    then
        doer := memseek.subject_before(lead_in);
    -- "[[Omar]], an engineer" says what he is, and not where.
    elsif lead_in like any ('{%L\,,%S\,,%O\,,%L:}') and (object is not null or before not like lead_in || 'a%') and after not like 'L%' then
        doer := memseek.party_of_class(left(right(lead_in, 2), 1), length(lead_in) - 1);
    else
        skipped := substring(after from '^(?:,?(?=L)|w?(?:t?[ST])?,?[qr]?v?[ib:]+|w?,(?=mwL))');
        doer := case when skipped is not null then memseek.party_after(classes, place + length(skipped)) end;
        if doer is null and stated and right(lead_in, 1) in ('|', ':', '=') and left(after, 1) not in ('v', 'V', 'b', 'w') then
            doer := case when after like ',O%' then '{-2}' else '{0}' end;
        end if;
        certainty := case when after like ':%' and object is null then 'label' end;
        object := coalesce(object, memseek.topic(before));
    end if;
    object := coalesce(object, '{0}');
end $$;

create or replace function memseek.parties_of_deed(
    classes text, place integer, out doer integer[], out object integer[], out certainty text
) language plpgsql immutable parallel safe as $$
declare
    before constant text collate "C" := left(classes, place - 1);
    after constant text collate "C" := substr(classes, place + 1);
    source constant text collate "C" := substring(after from '^(?:[^|&yf]{0,7}[yf]|[Dv]?m(?=[L&,]+e))');
    noun constant integer := length(after) - length(ltrim(after, 'w'));
    joint constant text collate "C" := substr(after, noun + 1, 1);
    link integer;
begin
    if joint in ('p', 'g', 'm') and noun < 3 then
        object := memseek.party_after(classes, place + noun + 2);
        -- "Advisory support on pricing" names nobody.
        object := case when object <> '{-2}' or substr(after, noun + 1, 2) <> 'mw' then object end;
    elsif joint in ('i', ':') then
        object := memseek.party_after(classes, place + noun + 1);
        certainty := 'label';
    end if;
    if source is not null then
        doer := memseek.party_after(classes, place + length(source) + 1);
        object := coalesce(case when object[1] > 0 or after like '_O%' then object end, memseek.possessor(before), memseek.topic(before));
    elsif object is not null then
        doer := case when strpos(translate(before, 'V', 'v'), 'v') > 0 then memseek.subject_before(before)
            else coalesce(memseek.possessor(before), memseek.topic(before)) end;
    else
        -- Only the pages' types can say more: "On the advisory side, [[Zoe]] has helped".
        link := coalesce(nullif(place + strpos(split_part(after, '|', 1), 'L'), place),
            nullif(place - strpos(reverse(split_part(before, '|', -1)), 'L'), place));
        if link is not null and strpos(split_part(before, '|', -1), 'O') = 0 then
            doer := case when link > place then memseek.party_after(classes, link) else memseek.links_ending(left(classes, link)) end;
            object := '{0}';
            certainty := 'loose';
        end if;
    end if;
end $$;

-- A cue whose grammar is unknown, as in another language, leads from the page to the next link, or else to the last one.
create or replace function memseek.parties_of_phrase(classes text, place integer, out doer integer[], out object integer[])
language plpgsql immutable parallel safe as $$
declare
    before constant text collate "C" := left(classes, place - 1);
    clause constant text collate "C" := split_part(translate(substr(classes, place + 1), 'XVRD', '||||'), '|', 1);
begin
    doer := case when before like '%L' and strpos(clause, 'L') > 0 then memseek.links_ending(before) else '{-1}' end;
    if strpos(clause, 'L') > 0 then
        object := memseek.party_after(classes, place + strpos(clause, 'L'));
        if split_part(clause, 'L', 1) like '%y' then
            select object, doer into doer, object;
        end if;
    elsif strpos(split_part(before, '|', -1), 'L') > 0 then
        object := array[place - strpos(reverse(before), 'L')];
    end if;
end $$;

-- Where a role is held or a thing is done, if the words after the cue do not say: "At [[Acme]], she is an engineer",
-- "she is an advisor who works closely with [[Acme]]". `may_follow` is for a role that would otherwise be held nowhere.
create or replace function memseek.place_of_cue(sentence text, classes text, place integer, is_job boolean, may_follow boolean)
returns integer language plpgsql immutable parallel safe as $$
declare
    between constant text collate "C" := split_part(substr(classes, place + 1), 'L', 1);
    ahead text collate "C";
begin
    if classes like '|pL,%' and strpos(substr(left(classes, place), 2), '|') = 0 and lower(sentence) like E'%at \x01,%' then
        return 3;
    elsif may_follow and place + length(between) < length(classes) and translate(between, '|!RV', '') = between then
        ahead := lower(rtrim(split_part(sentence, E'\x01', 1 + place - length(replace(left(classes, place), 'L', '')))));
        if ahead like '% with' and (between = 'm' or right(ahead, 25) like '% work%') or is_job and ahead like '% at' and strpos(between, 'r') = 0 then
            return place + length(between) + 1;
        end if;
    end if;
    return null;
end $$;

-- Whether a sentence is worth reading: it has the longest word of a cue, and asks no question.
create or replace function memseek.may_state(sentence text, grammar jsonb) returns boolean
language plpgsql immutable parallel safe as $$
begin
    if strpos(sentence, '?') > 0 and rtrim(sentence, E' \n*_")”') like '%?' then
        return false;
    end if;
    sentence := memseek.spaced_words(sentence);
    return grammar -> 'patterns' <> '[]' or grammar -> 'keywords' ?| string_to_array(memseek.lowered(sentence), ' ');
end $$;

-- What a sentence says of its links, which are \x01 in it: each `predicate` of a `link`, counted from 1. The page is the other party, and the
-- object if `link_does`; or else `doer` is the link that does it to this one, with 0 for the last sentence's.
-- `certainty` is null, or: `label` if the pages' types may turn it round, `hint` if they must bear it out, `loose` for
-- both, and `denied`.
create or replace function memseek.sentence_relations(sentence text, grammar jsonb, own jsonb)
returns jsonb[] language plpgsql immutable parallel safe as $$
declare
    -- Each doer is paired with each object.
    most_doers constant integer := 12;
    classes text collate "C";
    read constant record := memseek.word_classes(sentence, grammar, own);
    cue jsonb;
    place integer;
    -- In "joined [[Acme]] as CTO" and "works at [[Acme]] as CTO" the link is the place,
    -- and in "hired [[Omar]] as CTO" the holder.
    joins boolean := strpos(lower(sentence), 'join') > 0;
    parties record;
    doers integer[];
    objects integer[];
    one integer;
    other integer;
    certainty text;
    link_does boolean;
    doing integer[] := '{}';
    stated jsonb[] := '{}';
begin
    classes := read.classes;
    foreach cue in array read.found_cues loop
        place := cue -> 'at';
        certainty := null;
        if cue ->> 'class' = 'X' then
            select * into doers, objects from memseek.parties_of_phrase(classes, place);
        else
            case cue ->> 'class'
            when 'V' then
                parties := memseek.parties_of_verb(classes, place, cue);
            when 'R' then
                parties := memseek.parties_of_role(classes, place, joins, cue ? 'personal');
            else
                parties := memseek.parties_of_deed(classes, place);
            end case;
            joins := joins or cue ->> 'class' = 'V' and not cue ? 'inverse' and ltrim(substr(classes, place + 1), 'etw') like '_=%';
            doers := case when cue ? 'inverse' then parties.object else parties.doer end;
            objects := case when cue ? 'inverse' then parties.doer else parties.object end;
            certainty := case when cue ? 'certainty' then cue ->> 'certainty' else parties.certainty end;
            if certainty = 'denied' then
                doers := coalesce(doers, memseek.subject_before(left(classes, place - 1)));
                objects := '{0}';
            elsif objects = '{0}' and cue ->> 'class' <> 'D' and certainty is distinct from 'label' then
                other := memseek.place_of_cue(
                    sentence, classes, place, cue ? 'personal', cue ->> 'class' = 'R' and (doers[1] <= 0 or not own ? 'it'));
                if other is not null and other <> all (doers) then
                    objects := memseek.party_after(classes, other);
                    certainty := 'hint';
                -- A line of a CV: "Engineer, [[Acme]]".
                elsif cue ->> 'class' = 'R' and not own ? 'it' and translate(classes, '|LRw,:', '') = '' then
                    certainty := 'loose';
                end if;
            end if;
        end if;
        continue when doers is null or objects is null or -2 in (doers[1], objects[1]) or objects = '{-3}'
            or doers = '{-4}' and cue ? 'personal'
            -- A film has a director and a person a manager, so a page that may be either employs nobody by that word alone.
            or cue ? 'common' and objects[1] <= 0 and (own ? '*' or not own ? 'it') and substr(classes, place + 1, 1) <> 'p'
                and certainty is distinct from 'loose' and strpos(left(classes, place), 'L=') = 0
            -- A person's page is no object unless it is named: "[[Omar]] is an advisor".
            or objects = '{0}' and coalesce(certainty, '') not in ('label', 'loose', 'denied') and not own ? 'it';
        if strpos(classes, '!') > 0 and left(classes, place - 1) ~ '!(?:V,)*[^,|&:]*$' then
            certainty := 'denied';
        end if;
        link_does := objects[1] <= 0;
        foreach one in array case when link_does then doers else objects end loop
            -- "Backed by [[Zoe]], who joined later" says how she joined.
            continue when one <= 0 or cue ->> 'certainty' = 'hint' and link_does and one = any (doing);
            doing := case when link_does and certainty is distinct from 'denied' then doing || one else doing end;
            foreach other in array case when link_does then objects else doers[:most_doers] end loop
                stated := stated || jsonb_build_object(
                    'link', one - length(replace(left(classes, one), 'L', '')), 'predicate', cue -> 'predicate', 'link_does', link_does,
                    'doer', case when other > 0 then other - length(replace(left(classes, other), 'L', '')) when other = -3 then 0 end,
                    'certainty', certainty);
            end loop;
        end loop;
    end loop;
    return stated;
end $$;

-- The words that stand for the page in a sentence that follows `previous`. He or she is the page only if the page is
-- called so, and speaks more of that sex than of the other. Otherwise it is the one link of the sentence before.
create or replace function memseek.own_words(own jsonb, previous text, usual_pronoun text) returns jsonb
language plpgsql immutable parallel safe as $$
declare
    pronoun text;
begin
    if previous = '' and usual_pronoun is null then
        return own;
    end if;
    foreach pronoun in array '{he,she}'::text[] loop
        if own ? pronoun and (pronoun <> usual_pronoun or starts_with(ltrim(previous, E' \n\t>-*'), E'\x01')) then
            own := own - pronoun;
        end if;
        if not own ? pronoun and pronoun is distinct from usual_pronoun and length(previous) - length(replace(previous, E'\x01', '')) = 1 then
            own := own || jsonb_build_object(pronoun, 'A');
        end if;
    end loop;
    return own;
end $$;

create or replace function memseek.usual_pronoun(page text) returns text
language sql immutable parallel safe
return (
    select case when lower(word[1]) in ('she', 'her') then 'she' else 'he' end
    from regexp_matches(left(page, 2000) collate "C", '\m(?:[Ss]he|[Hh](?:e|er|is|im))\M', 'g') with ordinality as found (word, place)
    group by 1 order by count(*) desc, min(place) limit 1);
