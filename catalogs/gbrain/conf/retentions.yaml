retentions:
  - {name: purge_pages, collection: pages, after_days: 30, cron: "0 3 * * *", max_pages: 25}
