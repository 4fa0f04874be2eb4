-- What can be told of a message with no model: that it says nothing or the same again, and which days it means.

-- Whether the text is only greetings, thanks, assent or offers of help. No word here can carry a fact or a negation.
create or replace function memseek.is_small_talk(words text) returns boolean
language plpgsql immutable parallel safe as $$
begin
    return length(words) <= 200 and words !~* 'n[''’]t' and coalesce(memseek.words(words, false), '{}') <@ memseek.words(
        'hi hello hey hiya yo morning afternoon evening night bye goodbye cheers later soon see talk ya '
        'thanks thank thx ty please welcome pleasure sorry appreciate appreciated worries problem anytime '
        'ok okay k kk yes yeah yep yup no nope sure alright right fine good great nice cool perfect awesome wonderful lovely '
        'got understood noted gotcha sounds makes sense done will do doing going continue go ahead on keep in mind of course '
        'lol haha hm hmm oh ah wow glad happy help helps helpful assist anything something else let know need today day '
        'i m ll am you re your are is s it that this there here me a the to for with and so very much lot too all just if '
        'how what can could may have up well hear take care asking '
        'hallo servus danke bitte tschüss ja nein gut guten morgen tag gerne gern alles klar vielen dank '
        'hola gracias adiós sí vale buenos buenas días de nada muchas bonjour salut merci oui non beaucoup d accord '
        'olá obrigado obrigada sim ciao grazie prego привет спасибо пока да нет хорошо 你好 谢谢 好的 こんにちは ありがとう', false);
end $$;

-- A text less its case, its spacing and the marks between its words.
create or replace function memseek.bare(words text) returns text
language sql immutable parallel safe
return btrim(regexp_replace(lower(words), '[,;:.!。]*(?:\s+|$)', ' ', 'g'));

-- The days that the text names by their distance from `today`, as in "yesterday = 2026-03-01". Null if there are none.
create or replace function memseek.relative_dates(words text, today date) returns text
language plpgsql stable parallel safe as $$
declare
    days constant jsonb := '{"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1, "day after tomorrow": 2,
        "vorgestern": -2, "gestern": -1, "übermorgen": 2, "anteayer": -2, "ayer": -1, "avant-hier": -2, "demain": 1, "après-demain": 2,
        "anteontem": -2, "ontem": -1, "amanhã": 1, "ieri": -1, "domani": 1, "gisteren": -1, "позавчера": -2, "вчера": -1, "завтра": 1}';
    counts constant text[] := '{one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve}';
    weekdays constant text[] := '{monday, tuesday, wednesday, thursday, friday, saturday, sunday}';
    span constant text := format('(?:an?|\d{1,3}|%s) (?:day|week|month|year)s?', array_to_string(counts, '|'));
    pattern constant text := format('\m(%s|%s ago|in %2$s|(?:last|next) (?:weekend|week|month|year|%s))\M',
        (select string_agg(key, '|') from jsonb_object_keys(days) as key), span, array_to_string(weekdays, '|'));
    phrase text;
    parts text[];
    way integer;
    unit text;
    day date;
    told text[] := '{}';
begin
    for phrase in select (regexp_matches(lower(left(words, 8000)), pattern, 'g'))[1] limit 8 loop
        parts := string_to_array(regexp_replace(phrase, '^in ', ''), ' ');
        way := case when parts[1] = 'last' or parts[3] = 'ago' then -1 else 1 end;
        unit := rtrim(parts[2], 's');
        day := case
            when days ? phrase then today + (days -> phrase)::integer
            when unit = any (weekdays) then
                today + way * (1 + (way * (array_position(weekdays, unit) - extract(isodow from today)::integer) + 13) % 7)
            when unit = 'weekend' then date_trunc('week', today::timestamp)::date + case way when 1 then 12 else -2 end
            else today + way * ('1 ' || unit)::interval
                * case when parts[1] ~ '^\d' then parts[1]::integer else coalesce(array_position(counts, parts[1]), 1) end end;
        phrase := phrase || ' = ' || case
            when days ? phrase then to_char(day, 'YYYY-MM-DD')
            when unit = 'week' and parts[1] in ('last', 'next') then to_char(date_trunc('week', day::timestamp), '"week of" YYYY-MM-DD')
            else to_char(day, case unit when 'year' then 'YYYY' when 'month' then 'YYYY-MM' else 'YYYY-MM-DD' end) end;
        told := array_remove(told, phrase) || phrase;
    end loop;
    return nullif(array_to_string(told, ', '), '');
end $$;
