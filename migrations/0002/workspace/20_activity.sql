-- Advanced by whatever may give a worker something to do, so that one query can tell which of many workspaces to
-- visit. A sequence, because writers never wait for each other on one.
alter table _unreported_changes add column activity bigint;
create sequence _activity owned by _unreported_changes.activity;
alter table _unreported_changes alter activity set default nextval('_activity');
