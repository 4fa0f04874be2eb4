name: links
trigger:
  write: {collections: [notes], keyed: true}
sources:
  changed: {kind: changes, collections: [notes], keyed: true, max_records: 50}
  known: {kind: current, collections: [notes], max_records: 64}
model: null
limits: {max_tasks: 1, max_llm_calls: 0, max_retrieved_records: 0}
tasks:
  - id: found
    use: extract_relations
    input: {records: "{{changed.records}}", known_pages: "{{known.records}}"}
    with: {emit_mentions: true}
emit: {from: "{{found}}", collection: relations, type: edge, max_records: 100}
