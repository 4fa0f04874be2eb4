collections:
  - name: notes
    version: 1
    active: true
    mode: keyed
    schema:
      type: object
      required: [text, title, body]
      properties: {text: {type: string}, title: {type: string}, body: {type: string}, type: {type: string}}
    search_profile: pg_default
  - name: relations
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, subject, predicate, object]
      properties: {text: {type: string}, subject: {type: string}, predicate: {type: string}, object: {type: string}}
    search_profile: pg_default
  - name: note_facts
    version: 1
    active: true
    mode: keyed
    schema: {type: object, required: [text], properties: {text: {type: string}}}
    search_profile: pg_default
