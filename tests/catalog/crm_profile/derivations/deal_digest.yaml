name: deal_digest
trigger:
  changed: {collections: [deals], keyed: true, transitions: [added, changed]}
sources:
  evidence: {kind: changes, collections: [deals], keyed: true}
model: null
tasks:
  - id: result
    use: llm
    with:
      prompt: "Say what changed.\n{{evidence.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit:
  from: "{{result.records}}"
  collection: digests
  type: digest
