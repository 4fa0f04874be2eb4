-- It replaces a record, whose vectors have yet to be looked through for chunks that are unchanged.
alter table _unembedded add may_reuse boolean not null default false;
create index _unembedded_reusing on _unembedded (seq) where may_reuse;
