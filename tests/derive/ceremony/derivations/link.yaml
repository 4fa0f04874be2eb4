name: link
trigger:
  write: {collections: [pages], types: [page], keyed: true}
sources:
  changed_pages: {kind: changes, collections: [pages], types: [page], keyed: true, max_records: 50}
  known_pages: {kind: current, collections: [pages], types: [page], max_records: 64}
model: null
limits: {max_tasks: 1, max_llm_calls: 0, max_retrieved_records: 0}
tasks:
  - id: links
    use: extract_relations
    input: {records: "{{changed_pages.records}}", known_pages: "{{known_pages.records}}"}
    with: {emit_mentions: false}
emit: {from: "{{links}}", collection: edges, type: edge, max_records: 100}
