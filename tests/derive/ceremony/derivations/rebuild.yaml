name: rebuild
sources:
  history: {kind: snapshot, collections: [claims], max_records: 200, max_tokens: 24000, allow_empty: true}
tasks:
  - id: result
    use: llm
    with:
      prompt: "REBUILD up to {{run.checkpoint}}\n{{history.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array}}}
emit: {from: "{{result.records}}", collection: profile, type: profile, keys: [work, habits], complete: true, review: required}
