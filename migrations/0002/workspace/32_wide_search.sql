-- A search of many entities stems its words in each language that any of them has.
create index _entities_by_language on _entities (language) where language is not null;

-- Term -> its weight, where `entities` are a few that were chosen for holding those terms, and so would misjudge them.
alter type _scope add attribute weights jsonb;
