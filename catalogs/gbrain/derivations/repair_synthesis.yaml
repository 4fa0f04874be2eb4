name: repair_synthesis
description: Answers a saved question again once a page that its answer cites has changed.
trigger:
  cron: {expr: "0 * * * *", entities: any}
sources:
  stale_answer: {kind: stale_citations, collections: [syntheses], max_records: 1}
limits: {max_wall_s: 600}
tasks:
  - id: repaired
    use: repair_synthesis
    input: {records: "{{stale_answer.records}}"}
emit: {collection: syntheses, driver_key: true}
