-- The offset from UTC that occurred_at was written with. Where it is null, the entity's zone applies.
alter table _records add utc_offset interval;
-- The one that applies, from either source. Null is UTC.
alter table _indexed add utc_offset interval;
