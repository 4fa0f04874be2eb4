name: ceremony
version: 0.3.0
collections: [turns@1, claims@1, topics@1, profile@1, learning_signals@1, prompts@1, pages@1, edges@1, themes@1, syntheses@1]
views: [rules@1, latest_claims@1, walk@1]
artifacts: [brief@1, candidate@1]
processors: [embedding_v1, importance, origin, extract, group, describe, rebuild, link, index_themes, enrich, repair]
triggers: [extract.default, group.default, describe.default, link.default, index_themes.default, enrich.default, repair.default]
search_profiles: [pg_default]
retentions:
  - {name: purge_pages, collection: pages@1, after_days: 30, cron: "23 3 * * *", max_pages: 25}
