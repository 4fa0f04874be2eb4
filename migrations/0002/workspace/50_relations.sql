-- The links are read again once the catalog is compiled anew, since their derivation's plan changes.

-- The plan's cues, as memseek.grammar spreads them out. Apart and uncompressed, so that only those who read it pay for it.
alter table _inline_derivations add grammar jsonb;
alter table _inline_derivations alter grammar set storage external;

-- A page's kind is one of its derivation's `page_types`. It is part of each name, so a change reaches the links to it.
alter table _page_names add kind text collate "C";
alter type _page_name add attribute kind text collate "C";

-- What memseek.markdown_links read in the link's sentence, and the kinds of the pages concerned. `doer` is the page
-- that `doer_link`, another link of the same page, leads to.
alter table _links
    add link_does boolean, add certainty text, add doer_link text collate "C", add doer text collate "C",
    add subject_kind text collate "C", add object_kind text collate "C", add doer_kind text collate "C";
alter table _links alter doer_link set statistics 0, alter doer set statistics 0, alter predicate set statistics 0;
create index _links_by_doer on _links (doer, entity_id, derivation_id, object) where doer is not null;
create index _links_by_doer_link on _links (page_seq, doer_link) where doer_link is not null;
