name: crm
version: 1
title: Account memory
instructions: Read the brief before writing to a customer.
tools:
  - {name: brief, kind: artifact, artifact: account_brief@1, description: The account in short}
  - {name: history, kind: view, view: crm_history@1, description: Search the account}
  - {name: log, kind: ingest, collection: crm_events@1, description: Log an event}
  - {name: answer, kind: answer, description: Ask a question}
  - {name: record, kind: record, description: Open a record}
