-- Text to words, the same way for records and for queries. Nothing here depends on the database's locale.

-- Drops what people leave out when they type: accents on Latin and Greek letters, Hebrew and Arabic vowel
-- marks, ligatures, full-width forms and invisible characters. Other marks are part of their letter.
create or replace function memseek.unaccented(text text) returns text
language sql immutable parallel safe as $$
    select case when octet_length($1) = length($1) then $1 else
        normalize(
            replace(replace(replace(replace(replace(translate(
                regexp_replace(
                    normalize($1, nfkd),
                    '(?<![\u0418\u0438])[\u0300-\u036f]+|[\u00ad\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652\u200c\u200d\ufe00-\ufe0f\ufeff]',
                    '', 'g'),
                '’ʼ‐øØłŁđĐıς', $letters$''-oOlLdDiσ$letters$),
                'ß', 'ss'), 'æ', 'ae'), 'Æ', 'Ae'), 'œ', 'oe'), 'Œ', 'Oe'),
            nfc)
    end
$$;

-- Every word of a text, in lower case and with repeats:
--   * runs of letters and digits, with the tail of C++ or C#;
--   * neighbours inside an identifier or path, joined, so that OPS-4172 and pool.py match as wholes and
--     e-mail, getUser and get_user match email and getuser;
--   * the parts of a camelCase name, and of 500mg or E11000;
--   * 1,200,000 without its commas;
--   * each character and each pair of characters in scripts that are written without spaces.
create or replace function memseek.words(text text, take_names_apart boolean default true) returns text[]
language plpgsql immutable parallel safe as $$
declare
    unspaced constant text := '\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff';
    -- Anything longer is encoded data, and taking it apart would only cost time.
    longest_name constant integer := 500;
    letters text := 'a-z0-9';
    cased text collate "C" := memseek.unaccented(text);
    lowered text collate "C";
    words text[];
begin
    if octet_length(cased) = length(cased) then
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
    if lowered ~ ('[' || letters || '][-_./:@''][' || letters || ']') then
        words := words || array(
            select memseek.joined_pairs(regexp_split_to_array(name[1], '[-_./:@'']'))
            from regexp_matches(lowered, format('[%1$s]+(?:[-_./:@''][%1$s]+)+', letters), 'g') as name
            where length(name[1]) <= longest_name
        );
    end if;
    if lowered ~ '[0-9]' then
        words := words || array(
            select unnest(array_remove(regexp_matches(lowered, '\m(?:([a-z]+)([0-9]+)|([0-9]+)([a-z]+))\M', 'g'), null))
            union all
            select replace((regexp_matches(lowered, '\m[0-9]{1,3}(?:,[0-9]{3})+\M', 'g'))[1], ',', '')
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

-- Numbers keep a dot between them, or 1.5 would be 15.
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
end $$;

-- The low byte is left free for a count.
create or replace function memseek.word_hash(word text) returns bigint
language sql immutable parallel safe as $$
    select hashtextextended($1 collate "C", 0) & ~255::bigint
$$;

-- What a word is indexed under: the hash of its stem, or null for a stop word. Will may be a person.
create or replace function memseek.term(word text, stemmer regdictionary) returns bigint
language sql immutable parallel safe as $$
    select memseek.word_hash(case $1 when 'will' then $1 else (ts_lexize($2, $1))[1] end)
$$;
