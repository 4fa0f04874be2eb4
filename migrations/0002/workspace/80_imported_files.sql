-- Where each imported page's file is, and which version of the page that file last made. The row goes with that version.
create table _imported_files (
    record_seq bigint not null unique references _records on delete cascade,
    -- The file was imported by itself, so the rest of its folder is no part of that import.
    alone boolean not null,
    -- A person replaced that version and left a mark, which decides from then on whether the file may come back.
    overruled boolean not null default false,
    entity text collate "C" not null,
    collection text collate "C" not null,
    key text collate "C" not null,
    -- The folder's absolute path, which need not be UTF-8, and the file's path inside it.
    root bytea not null,
    file text not null,
    -- Of the file's bytes, which for a converted document are not the page's text.
    sha256 text not null,
    primary key (entity, collection, key)
);
alter table _imported_files
    alter entity set statistics 0, alter key set statistics 0, alter root set statistics 0,
    alter file set statistics 0, alter sha256 set statistics 0;
