name: index_themes
trigger:
  write: {collections: [edges], types: [edge]}
sources:
  new_edges: {kind: changes, collections: [edges], types: [edge], keyed: false}
  current_index: {kind: record, collection: themes, key: theme_index, type: theme_index}
tasks:
  - id: result
    use: llm
    with:
      prompt: "INDEX\n{{current_index.records}}\n{{new_edges.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array, maxItems: 1}}}
emit: {from: "{{result.records}}", collection: themes, type: theme_index, keys: [theme_index], max_records: 1}
