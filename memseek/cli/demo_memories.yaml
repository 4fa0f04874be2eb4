# The demo runs no model, so these are stored as a person's records. Each may cite the notes, by key, and those above it.
# The last is the one that the demo shows.
outage:
  collection: transcripts
  occurred_at: 2025-02-03T09:12:00Z
  content: {speaker: Omar, role: user, session_id: planning, ordinal: 0}
  text: I pulled the logs from the dead sensors. Every battery gave out within a day of the water dropping below two degrees.
cells:
  collection: transcripts
  occurred_at: 2025-02-03T09:14:00Z
  content: {speaker: Maya, role: user, session_id: planning, ordinal: 1}
  text: Then nothing goes in the water again without a week in the freezer first, even if the launch slips.
delay:
  collection: transcripts
  occurred_at: 2025-04-22T13:40:00Z
  content: {speaker: Maya, role: user, session_id: board, ordinal: 0}
  text: I told Northlight that the launch moves to October. The new cells have not finished their freezer test.
cause:
  collection: atoms
  occurred_at: 2025-02-03T09:12:00Z
  content: {kind: fact}
  text: The sensors' batteries drain in freezing water.
  cites: [outage, meetings/2025-02-03-review]
rule:
  collection: atoms
  occurred_at: 2025-04-22T13:40:00Z
  content: {kind: decision}
  text: Maya moved the launch to October, so that the new cells get their week in the freezer.
  cites: [cells, delay]
habit:
  collection: patterns
  occurred_at: 2025-04-22T14:00:00Z
  text: Since the batteries failed, Maya would rather move a launch than skip a freezer test.
  cites: [cause, rule]
