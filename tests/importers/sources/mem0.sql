-- Rows such as mem0 writes, in a table whose name needs quoting.
create table "My {mem0}" (id uuid, vector text, payload jsonb);
create table "My {mem0}_entities" (like "My {mem0}");
create table mem0migrations (like "My {mem0}");
insert into "My {mem0}" select md5(payload ->> 'data')::uuid, '[1]', '{"created_at": "2024-01-01T09:00:00-08:00", "hash": "x"}' || payload
from unnest(array[
    '{"data": "Lives in Linz", "user_id": "ana", "agent_id": "coach", "priority": "high", "updated_at": "2024-02-01T00:00:00+00:00"}',
    '{"data": "Be brief", "agent_id": "ana"}',
    '{"data": "Has a coupon", "user_id": "bo", "expiration_date": "2024-06-30"}']::jsonb[]) as payload;
