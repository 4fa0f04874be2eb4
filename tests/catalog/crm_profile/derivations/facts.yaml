name: facts
trigger:
  write: {collections: [notes], keyed: true}
sources:
  changed: {kind: changes, collections: [notes], keyed: true, max_records: 50}
  known: {kind: current, collections: [notes], max_records: 64}
limits: {max_llm_calls: 0}
tasks:
  - id: found
    use: extract_facts
    input: {records: "{{known.records}}", changed_records: "{{changed.records}}"}
    with: {heading: Facts, max_facts: 100, max_fact_chars: 80}
emit: {from: "{{found}}", collection: note_facts, type: fact_index, keys: [page_facts], complete: true, max_records: 1}
