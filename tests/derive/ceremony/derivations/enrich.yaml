name: enrich
trigger:
  write: {collections: [pages], types: [page], keyed: true, ignore_own_outputs: true, where: {enriched: {exists: false}}}
sources:
  page: {kind: changes, collections: [pages], types: [page], keyed: true, max_records: 1}
  latest: {kind: view, view: latest_claims, params: {entity: "{{entity}}"}}
tasks:
  - id: result
    use: llm
    with:
      prompt: "ENRICH\n{{latest.records}}\n{{page.rendered}}"
      output_schema: {type: object, required: [records], properties: {records: {type: array, maxItems: 1}}}
emit: {from: "{{result.records}}", collection: pages, type: page, driver_key: true, max_records: 1}
