name: describe
trigger:
  changed: {collections: [topics], types: [topic], keyed: true, transitions: [added, changed, removed]}
sources:
  changed_topics: {kind: changes, collections: [topics], types: [topic], keyed: true}
  traits: {kind: current, collections: [profile], keys: [work, habits]}
tasks:
  - id: result
    use: llm
    with:
      prompt: "DESCRIBE\n{{traits.rendered}}\n{{changed_topics.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit: {from: "{{result.records}}", collection: profile, type: profile, keys: [work, habits]}
