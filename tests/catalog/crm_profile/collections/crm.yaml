collections:
  - name: crm_events
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, channel]
      additionalProperties: false
      properties:
        text: {type: string, minLength: 1, maxLength: 4000}
        channel: {type: string, enum: [email, call, meeting]}
        ticket: {type: string, pattern: '^[A-Z]+-\d+$'}
        amount: {type: [number, "null"], minimum: 0, maximum: 1000000}
        due_at: {type: string, format: date-time}
        contact_id: {type: string, format: uuid}
        source: {oneOf: [{const: import}, {type: integer}]}
        tags: {type: array, items: {type: string}, minItems: 1, maxItems: 8, uniqueItems: true}
    fields:
      channel: {path: content.channel, type: string, filter: true, project: true}
      amount: {path: content.amount, type: number, filter: true, sort: true, project: true}
      due_at: {path: content.due_at, type: datetime, filter: true, sort: true, project: true}
      tags: {path: content.tags, type: [string], filter: true, project: true}
    required_processors: [embedding_v1, importance]
    optional_processors: [sentiment]
    search_profile: pg_default
    answerable: true

  - name: profiles
    version: 1
    active: true
    mode: keyed
    schema: &plain
      type: object
      required: [text]
      properties:
        text: {type: string}
        polished: {type: boolean}
    fields:
      polished: {path: content.polished, type: boolean, filter: true}
    required_processors: [embedding_v1, trust]
    search_profile: pg_default
    answerable: true

  - {name: playbooks, version: 1, active: true, mode: keyed, schema: *plain, search_profile: pg_default}
  - {name: deals, version: 1, active: true, mode: keyed, schema: *plain, search_profile: pg_default}
  - {name: briefs, version: 1, active: true, mode: keyed, schema: *plain, search_profile: pg_default}
  - {name: syntheses, version: 1, active: true, mode: keyed, schema: *plain, search_profile: pg_default}
  - {name: digests, version: 1, active: true, mode: event, schema: *plain, search_profile: pg_default}
