-- The release that last brought this schema up to date, and the names of the functions and views that it made.
alter table _installed add release text not null default '0.1.0', add objects jsonb;

-- The release of each workspace, for workers to choose by.
alter table workspaces add release text not null default '0.1.0';
