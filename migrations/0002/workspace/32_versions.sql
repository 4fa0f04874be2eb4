-- So that a search can tell which records had ended, at any moment, without reading them.
drop index _records_not_current;
create index _records_not_current on _records (entity_id, valid_until) include (seq) where not is_current;
