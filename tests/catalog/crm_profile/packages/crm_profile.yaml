name: crm_profile
version: 2.1.0
collections:
  [crm_events@1, profiles@1, playbooks@1, deals@1, briefs@1, syntheses@1, digests@1, notes@1, relations@1, note_facts@1]
views: [crm_history@1, big_deals@1, neighbours@1, lone_notes@1]
artifacts: [account_brief@1, account_playbook@1]
mcp: crm@1
processors:
  [embedding_v1, importance, trust, sentiment, crm_profile, playbook_review, deal_tracking, deal_digest, polish, repair, links, facts]
triggers: [crm_profile.default, links.default]
search_profiles: [pg_default]
retentions:
  - {name: purge_notes, collection: notes@1, after_days: 30, cron: "23 3 * * *", max_pages: 25}
