name: polish
trigger:
  write: {collections: [profiles], ignore_own_outputs: true, where: {polished: {exists: false}}}
sources:
  evidence: {kind: changes, collections: [profiles], keyed: true, max_records: 1}
model: null
tasks:
  - id: result
    use: llm
    with:
      prompt: "Reword this plainly.\n{{evidence.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit:
  from: "{{result.records}}"
  collection: profiles
  type: fact
  driver_key: true
  max_records: 1
