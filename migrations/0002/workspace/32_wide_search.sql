-- A search of many entities stems its words in each language that any of them has.
create index _entities_by_language on _entities (language) where language is not null;
