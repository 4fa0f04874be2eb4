-- Whether every required score and json processor has left its annotation. Embedding gates nothing.
create or replace function _is_ready(record_seq bigint) returns boolean
language plpgsql stable as $$
begin
    return not exists (
        select from _records r
        join _definitions c on (c.kind, c.name, c.version) = ('collection', r.collection, r.collection_version)
        join _definitions p on p.kind = 'processor' and c.spec -> 'required_processors' ? p.name
        where r.seq = record_seq and not r.tombstone and p.spec ->> 'kind' <> 'embedding'
            and not r.annotations ? p.name and not r.scores ? p.name
    );
end $$;

-- Why a processor has failed on the record, for as long as it has not succeeded.
create or replace function _enrichment_error(record_seq bigint) returns text
language plpgsql stable as $$
begin
    return (
        select min(p.error_kind) from _pending p join _definitions d on d.kind = 'processor' and d.name = p.name
        where p.record_seq = $1
    );
end $$;
