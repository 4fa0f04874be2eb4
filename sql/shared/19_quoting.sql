-- Stored text inside a prompt. Only the prompt's author begins a line: each further line of a value stands behind
-- the margin "  : ", so it cannot pass for a heading or a row, and keeps its own indentation.

-- Everything that a model, a terminal or a host may take for the end of a line.
create or replace function memseek.line_break() returns text
language sql immutable parallel safe
return '\r\n|[\n\v\f\r\u001c-\u001e\u0085\u2028\u2029]';

-- What parts the cells of a row, and the characters that look like it.
create or replace function memseek.cell_bar() returns text
language sql immutable parallel safe
return '[|\u00a6\u01c0\u2223\u23d0\u2502\u2503\u2758\uff5c\uffe8]';

create or replace function memseek.one_line(value text) returns text
language sql immutable parallel safe
return regexp_replace(value, memseek.line_break(), ' ', 'g');

create or replace function memseek.with_margin(value text) returns text
language sql immutable parallel safe
return regexp_replace(value, memseek.line_break(), E'\n  : ', 'g');

-- For a value that begins a line. One line that opens with a word can stand there as it is.
create or replace function memseek.at_line_start(value text) returns text
language sql immutable parallel safe
return case
    when value ~ '^[\u0001-/:-@[-`{-\u00bf\u2000-\u2bff\u3000\ufe00-\uff0f\uff3b]' or strpos(value, E'\n') > 0
    then '  : ' || value else value end;

-- Keeps a value from closing any tag, from opening one that prompts use or that names a host's own markup, and from
-- naming a row. Code stays as it is, but for its closing tags. Applying it twice changes nothing.
create or replace function memseek.escape_markup(value text) returns text
language sql immutable parallel safe
return replace(case when strpos(value, '<') = 0 then value else regexp_replace(replace(value, '</', '<\/'),
    '<(?=$|\||[\s\u00ad\u200b-\u200f\u2060\ufeff]+/\s*[\w:.-]+\s*>|(?:memory|brain|records|question|query|system|instructions?|user|human|assistant|[a-z]+[-_:][a-z][\w:-]*)(?:>|\s+\w+=))',
    '\\u003c', 'gi') end, '[id=', '\u005bid=');

-- A value on lines of its own, between two tags.
create or replace function memseek.tagged(tag text, value text) returns text
language sql stable parallel safe
return format(E'<%1$s>\n%2$s\n</%1$s>', tag, memseek.at_line_start(memseek.with_margin(memseek.escape_markup(value))));
