name: playbook_review
trigger:
  cron: {expr: "0 4 * * 1", entities: dirty}
sources:
  evidence: {kind: snapshot, collections: [crm_events], max_records: 200}
model: null
tasks:
  - id: result
    use: llm
    with:
      prompt: "Write the playbook.\n{{evidence.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit:
  from: "{{result.records}}"
  collection: playbooks
  type: skill
  keys: [steps, pitfalls]
  complete: true
  review: required
