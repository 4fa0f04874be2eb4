// A client whose types come from the server's OpenAPI document. After `memseek up`:
//
//     npm install
//     MEMSEEK_API_KEY=$(cat ../../.memseek/api_key) npm start

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { components, paths } from "./build/memseek.js";

const memseek = createClient<paths>({
  baseUrl: process.env.MEMSEEK_URL ?? "http://127.0.0.1:8000",
  headers: { Authorization: `Bearer ${process.env.MEMSEEK_API_KEY}` },
});

async function reply<T>(call: Promise<{ data?: T; error?: components["schemas"]["Refusal"] }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(`${error?.error}: ${error?.detail}`);
  return data;
}

const entity = `example-${randomUUID()}`;
const records = ["I moved to Linz", "I keep bees"].map((text) => ({ collection: "messages", entity, text }));
await reply(memseek.POST("/records", { body: { records } }));

const { hits } = await reply(memseek.POST("/search", { body: { q: "moved", scope: { entities: [entity] } } }));
assert(hits[0]);
console.log(`Found: ${hits[0].text}`);

const corrected = await reply(
  memseek.POST("/records/{id}/correct", { params: { path: { id: hits[0].id } }, body: { text: "I moved to Graz" } }),
);
const timeline = await reply(memseek.GET("/timeline", { params: { query: { entity, collections: ["messages"] } } }));
assert.equal(timeline.records[0]?.id, corrected.id);

const brief = await reply(
  memseek.POST("/artifacts/{name}/render", {
    params: { path: { name: "agent_context" } },
    body: { entity, task: "Where have I moved?" },
  }),
);
console.log(`A brief of ${brief.manifest.tokens} tokens:\n${brief.rendered}`);

// @ts-expect-error: the types know that there is no such mode, and so does the server.
const refused = await memseek.POST("/search", { body: { q: "bees", mode: "psychic" } });
assert.equal(refused.error?.error, "search_spec");

const erased = await reply(memseek.POST("/erase", { body: { entity } }));
console.log(`Erased ${erased.deleted_count} records`);
