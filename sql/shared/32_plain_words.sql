-- Words that name no subject. Searches still look for them, but they do not show that anything relevant was found.

-- A query that only greets, thanks, agrees or refuses. Narrower than is_small_talk, which takes "what do I need today".
create or replace function memseek.asks_nothing(message text) returns boolean
language plpgsql immutable parallel safe as $$
begin
    return length(message) <= 60 and lower(message collate memseek.unicode) ~ (
        '^(?:(?:y|n|k|yes|yeah|yep|yup|no|nope|ok|okay|sure|right|correct|agreed|fine|good|great|nice|cool|perfect|awesome|lgtm'
        '|thanks|thank you|thx|ty|cheers|a lot|(?:so|very) much|please|sorry|hi|hello|hey|bye|good (?:morning|night)|done|got it'
        '|(?:sounds|looks) (?:good|great)|that(?:''s| is)|(?:that|it) work(?:s|ed)|go (?:on|ahead)|continue|proceed|keep going'
        '|do (?:it|that)|try again|next|stop|wait|hmm+|ja|nein|danke|bitte|hallo|gut|weiter|oui|non|merci|bonjour|salut|d''accord'
        '|s[iíì]|gracias|hola|vale|por favor|grazie|ciao|sim|não|obrigad[oa]|olá|nee|bedankt|tak|nie|dziękuję|evet|teşekkürler'
        '|да|нет|спасибо|привет|хорошо|ок|好的?|是的?|对|谢谢|你好|继续|はい|いいえ|ありがとう(?:ございます)?|네|감사합니다|نعم|شكرا|धन्यवाद'
        '|👍|🙏)(?:[\s.,!?:;)…。，！、-]+|$))+$');
end $$;

-- The words that frame a question, and the commonest in some languages whose stop words an English stemmer keeps.
create or replace function memseek.is_plain_word(word text) returns boolean
language sql immutable parallel safe
return word = any ('{
    know, tell, told, say, said, remember, recall, remind, discuss, discussed, decide, decided, mention, mentioned, talk, talked,
    happened, summarize, summarise, explain, please, thanks, thing, things, anything, everything, yesterday, today, last,
    der, die, das, den, dem, des, ein, eine, einen, einem, einer, ist, sind, habe, haben, wie, wo, wer, wann, warum, welche,
    welcher, welches, und, oder, nicht, ich, du, mein, meine, von, zu, im, auf, fur, es, el, la, los, las, un, una, del, que, como,
    cual, donde, cuando, quien, por, para, con, se, yo, mi, en, de, al, le, les, une, est, et, je, qui, quel, quelle, ou, dans,
    pour, sur, ce, il, che, di, della, sono, um, uma, da, em, qual, het, een, wat, ik}'::text[]);
