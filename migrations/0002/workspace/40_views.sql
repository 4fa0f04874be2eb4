-- What a view or a search spec found, best first. The arrays run in step; a list has only `seqs`.
create type _hits as (
    seqs bigint[],
    scores double precision[],
    -- By seq, where the query was met in each long text.
    spots jsonb,
    signals jsonb[],
    source_ranks jsonb[],
    -- A list (structured or recent) goes on past k.
    truncated boolean,
    -- How many more there are, where they were counted.
    unlisted integer
);
