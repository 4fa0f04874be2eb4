-- Which models the worker's own settings choose, for the commands that say where text will go.
alter table workers add column routing jsonb;
