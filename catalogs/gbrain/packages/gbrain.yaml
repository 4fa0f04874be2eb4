name: gbrain
version: 0.13.0
description: Markdown pages that wire themselves into a cited graph.
retentions:
  - {name: purge_pages, collection: pages, after_days: 30, cron: "0 3 * * *", max_pages: 25}
