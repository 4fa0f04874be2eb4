name: repair
trigger:
  cron: {expr: "17 3 * * *", entities: any}
sources:
  stale: {kind: stale_citations, collections: [syntheses], types: [synthesis], keyed: true, max_records: 1}
model: null
limits: {max_tasks: 1, max_llm_calls: 0, max_retrieved_records: 0, max_visible_records: 1, max_total_tokens: 100}
tasks:
  - {id: repaired, use: repair_synthesis, input: {records: "{{stale.records}}"}}
emit: {from: "{{repaired}}", collection: syntheses, type: synthesis, driver_key: true, max_records: 1}
