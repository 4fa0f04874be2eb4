-- `entities` are the names and prefixes that a key is held to, or null for the whole workspace.
alter table api_keys add entities text[], add expires_at timestamptz;
alter table api_keys alter entities set statistics 0;
