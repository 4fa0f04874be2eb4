name: repair
trigger:
  cron: {expr: "*/30 * * * *", entities: any}
sources:
  stale: {kind: stale_citations, collections: [syntheses], keyed: true, max_records: 1}
tasks:
  - {id: repaired, use: repair_synthesis, input: {records: "{{stale.records}}"}}
emit: {from: "{{repaired}}", collection: syntheses, type: synthesis, driver_key: true, max_records: 1}
