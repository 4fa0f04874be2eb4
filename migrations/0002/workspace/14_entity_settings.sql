-- What configure_entity sets. Null is the workspace's default.
alter table _entities add reads text[], add timezone text, add language text;
alter table _entities alter reads set statistics 0;
