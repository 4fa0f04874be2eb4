-- Views show `key` in the database's collation, and an index serves only comparisons in its own.
create index _records_by_shown_key on _records (entity, collection, key collate "default", is_current) where key is not null;
