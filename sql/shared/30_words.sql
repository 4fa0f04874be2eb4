-- Text to words, the same way for records and for queries. Nothing here depends on the database's locale.

-- The code point of the zero of each script's decimal digits. Full-width and mathematical ones are left to NFKD.
create or replace function memseek.digit_zeros() returns integer[]
language sql immutable parallel safe
return '{1632, 1776, 1984, 2406, 2534, 2662, 2790, 2918, 3046, 3174, 3302, 3430, 3558, 3664, 3792, 3872, 4160, 4240, 6112,
    6160, 6470, 6608, 6784, 6800, 6992, 7088, 7232, 7248, 42528, 43216, 43264, 43472, 43504, 43600, 44016, 66720, 68912,
    69734, 69872, 69942, 70096, 70384, 70736, 70864, 71248, 71360, 71472, 71904, 72016, 72784, 73040, 73120, 73552,
    92768, 92864, 93008, 123200, 123632, 124144, 125264}'::integer[];

create or replace function memseek.foreign_digit() returns text
language sql immutable parallel safe
return (select '[' || string_agg(chr(zero) || '-' || chr(zero + 9), '') || ']' from unnest(memseek.digit_zeros()) as zero);

-- Drops what people leave out or vary when they type: accents on Latin and Greek letters, Hebrew and Arabic vowel marks,
-- the forms of Arabic letters and of digits, ligatures, full-width forms and invisible characters. Other marks are part
-- of their letter.
create or replace function memseek.folded(text text) returns text
language plpgsql immutable parallel safe as $$
declare
    folded text collate "C";
    zero integer;
begin
    folded := regexp_replace(normalize(text, nfkd),
        '(?<![\u0418\u0438])[\u0300-\u036f]+|[\u00ad\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u061c\u0640\u064b-\u065f\u0670'
        '\u06d6-\u06ed\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]', '', 'g');
    -- translate() costs a step for each character and each letter in its list, so it is run only where it has work.
    folded := replace(folded, '’', '''');
    if folded ~ '[ʼʻ‐øØłŁđĐðÐħĦıςßẞæÆœŒ]' then
        folded := replace(replace(replace(replace(replace(replace(translate(folded, 'ʼʻ‐øØłŁđĐðÐħĦıς', $letters$''-oOlLdDdDhHiσ$letters$),
            'ß', 'ss'), 'ẞ', 'SS'), 'æ', 'ae'), 'Æ', 'Ae'), 'œ', 'oe'), 'Œ', 'Oe');
    end if;
    if folded ~ '[\u0600-\u06ff]' then
        -- Alef wasla; Persian kaf; dotless and Persian yeh; ae and Urdu heh; the separators in numbers.
        folded := translate(folded, U&'\0671\06a9\0649\06cc\06d5\06c1\066b\066c', U&'\0627\0643\064a\064a\0647\0647.,');
        -- People type heh for teh marbuta. The stemmer takes only the latter off a noun that has its article.
        folded := regexp_replace(folded, '\u0647(?![\u0620-\u064a\u066e-\u06d3])', U&'\0629', 'g');
    end if;
    while folded ~ memseek.foreign_digit() loop
        zero := (memseek.digit_zeros())[width_bucket(ascii(substring(folded from memseek.foreign_digit())), memseek.digit_zeros())];
        for digit in 0 .. 9 loop
            folded := replace(folded, chr(zero + digit), digit::text);
        end loop;
    end loop;
    return normalize(folded, nfc);
end $$;

-- Every word of a text, in lower case and with repeats:
--   * runs of letters and digits, with the tail of C++ or C#;
--   * neighbours inside an identifier or path, joined, so that OPS-4172 and pool.py match as wholes and
--     e-mail, getUser and get_user match email and getuser;
--   * U.S.A. as USA;
--   * the parts of a camelCase name, and of 500mg or E11000;
--   * 1,200,000 and 1.200.000 without their separators;
--   * each character and each pair of characters in scripts that are written without spaces.
create or replace function memseek.words(text text, take_names_apart boolean default true) returns text[]
language plpgsql immutable parallel safe as $$
declare
    unspaced constant text := '\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff';
    -- Anything longer is encoded data, and taking it apart would only cost time.
    longest_name constant integer := 500;
    letters text := 'a-z0-9';
    is_ascii boolean := octet_length(text) = length(text);
    cased text collate "C" := text;
    lowered text collate "C";
    words text[];
begin
    if not is_ascii then
        -- English often has nothing else that is not ASCII, and folding would double its cost.
        cased := replace(replace(replace(replace(replace(text, '’', ''''), '—', ' '), '–', ' '), '“', ' '), '”', ' ');
        is_ascii := octet_length(cased) = length(cased);
        cased := case when is_ascii then cased else memseek.folded(text) end;
    end if;
    if is_ascii or octet_length(cased) = length(cased) then
        lowered := lower(cased);
    else
        lowered := replace(lower(cased collate memseek.unicode), 'ς', 'σ');
        letters := letters || '\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u05bd\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963\u0966-\u0dff\u0f20-\u0fff\u10a0-\u177f\u1800-\u1fff';
        words := array(
            select piece
            from regexp_matches(lowered, '[' || unspaced || ']+', 'g') as run,
                lateral (
                    select letter, lead(letter) over () as following
                    from string_to_table(run[1], null) as letter
                ) as pair,
                unnest(array[letter, letter || following]) as piece
            where piece is not null
        ) || array(select (regexp_matches(lowered, '[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]', 'g'))[1]);
    end if;
    if strpos(lowered, '''') > 0 then
        lowered := regexp_replace(lowered, '''(?:s|t|m|d|re|ve|ll)(?![a-z])', ' ', 'g');
    end if;
    -- A match costs far more than a split, so spaces are left to the split.
    words := words || array_remove(string_to_array(regexp_replace(lowered, '[^ ' || letters || ']+', ' ', 'g'), ' '), '');
    if strpos(lowered, '++') > 0 or strpos(lowered, '#') > 0 then
        words := words || array(select (regexp_matches(lowered, '\m[a-z]{1,2}(?:\+\+|#)', 'g'))[1]);
    end if;
    if not take_names_apart then
        return words;
    end if;
    if lowered ~ ('[' || letters || '][-_./:@&''][' || letters || ']') then
        words := words || array(
            select memseek.joined_pairs(regexp_split_to_array(name[1], '[-_./:@&'']'))
            from regexp_matches(lowered, format('[%1$s]+(?:[-_./:@&''][%1$s]+)+', letters), 'g') as name
            where length(name[1]) <= longest_name
        );
    end if;
    if lowered ~ '[0-9]' then
        words := words || array(
            select unnest(array_remove(regexp_matches(lowered, '\m(?:([a-z]+)([0-9]+)|([0-9]+)([a-z]+))\M', 'g'), null))
            union all
            select translate((regexp_matches(lowered, '\m[0-9]{1,3}(?:(?:[,''][0-9]{3})+|(?:\.[0-9]{3}){2,})\M', 'g'))[1], ',''.', '')
        );
    end if;
    if cased ~ '[a-z][A-Z]|[A-Z0-9][A-Z][a-z]{2}' then
        words := words || array(
            select unnest(parts || array(select memseek.joined_pairs(parts) where cardinality(parts) > 2))
            from (
                select name from regexp_matches(cased, '[A-Za-z0-9]*(?:[a-z][A-Z]|[A-Z0-9][A-Z][a-z]{2})[A-Za-z0-9]*', 'g') as name
                where length(name[1]) <= longest_name offset 0
            ) as names,
                string_to_array(lower(regexp_replace(
                    regexp_replace(name[1], '([a-z])([A-Z])', '\1 \2', 'g'), '([A-Z0-9])([A-Z][a-z]{2})', '\1 \2', 'g')), ' ') as parts
        );
    end if;
    return words;
end $$;

-- Numbers keep a dot between them, or 1.5 would be 15. Initials are also joined whole.
create or replace function memseek.joined_pairs(parts text[]) returns setof text
language plpgsql immutable parallel safe as $$
declare
    part text;
    previous text;
begin
    foreach part in array parts loop
        if previous is not null then
            return next previous
                || case when ascii(right(previous, 1)) <= 57 and ascii(part) <= 57 then '.' else '' end || part;
        end if;
        previous := part;
    end loop;
    if cardinality(parts) > 2 and length(previous) = 1 and array_to_string(parts, '.') ~ '^[^0-9](?:\.[^0-9])+$' then
        return next array_to_string(parts, '');
    end if;
end $$;

-- The low byte is left free for a count.
create or replace function memseek.word_hash(word text) returns bigint
language sql immutable parallel safe as $$
    select hashtextextended($1 collate "C", 0) & ~255::bigint
$$;

-- A stemmer leaves the words of other scripts as they are, so each of those gets its script's usual one.
create or replace function memseek.stemmer_for(word text, chosen regdictionary) returns regdictionary
language sql immutable parallel safe as $$
    select case
        when ascii($1) < 880 then case when $2 = any ('{pg_catalog.arabic_stem, pg_catalog.armenian_stem, pg_catalog.greek_stem,
            pg_catalog.hindi_stem, pg_catalog.nepali_stem, pg_catalog.russian_stem, pg_catalog.tamil_stem,
            pg_catalog.yiddish_stem}'::regdictionary[]) then 'pg_catalog.english_stem' else $2 end
        when $2 = 'pg_catalog.simple'::regdictionary then $2
        when ascii($1) < 1024 then 'pg_catalog.greek_stem'
        when ascii($1) < 1328 and $2 <> 'pg_catalog.serbian_stem'::regdictionary then 'pg_catalog.russian_stem'
        when ascii($1) between 1328 and 1423 then 'pg_catalog.armenian_stem'
        when ascii($1) between 1536 and 1791 then 'pg_catalog.arabic_stem'
        when ascii($1) between 2304 and 2431 and $2 <> 'pg_catalog.nepali_stem'::regdictionary then 'pg_catalog.hindi_stem'
        when ascii($1) between 2944 and 3071 then 'pg_catalog.tamil_stem'
        else $2 end
$$;

-- What a word is indexed under: the hash of its stem, or null for a stop word. Will may be a person.
create or replace function memseek.term(word text, stemmer regdictionary) returns bigint
language sql immutable parallel safe as $$
    select memseek.word_hash(case $1 when 'will' then $1 else (ts_lexize(memseek.stemmer_for($1, $2), $1))[1] end)
$$;
