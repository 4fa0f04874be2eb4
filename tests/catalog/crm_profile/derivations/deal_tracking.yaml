name: deal_tracking
trigger:
  write: {collections: [crm_events], where: {amount: {gte: 1000}}}
  debounce_s: 2
sources:
  evidence: {kind: changes, collections: [crm_events]}
model: null
tasks:
  - id: result
    use: llm
    with:
      prompt: "Keep one entry for each deal.\n{{evidence.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit:
  from: "{{result.records}}"
  collection: deals
  type: deal
  dynamic_keys: true
  max_active_keys: 20
