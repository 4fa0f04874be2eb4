collections:
  - name: pages
    version: 1
    active: true
    mode: keyed
    schema:
      type: object
      required: [text, title, body, type]
      additionalProperties: false
      properties:
        text: {type: string}
        title: {type: string}
        body: {type: string}
        type: {type: string}
        enriched: {type: boolean}
    fields:
      enriched: {path: content.enriched, type: boolean, filter: true}
    required_processors: [embedding_v1]
    search_profile: pg_default
    answerable: true

  - name: edges
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, subject, predicate, object]
      properties: {text: {type: string}, subject: {type: string}, predicate: {type: string}, object: {type: string}}
    required_processors: [embedding_v1]
    search_profile: pg_default

  - name: themes
    version: 1
    active: true
    mode: keyed
    schema: {type: object, required: [text, themes], properties: {text: {type: string}, themes: {type: array}}}
    search_profile: pg_default

  - name: syntheses
    version: 1
    active: true
    mode: keyed
    schema:
      type: object
      required: [text, question, anchor, since, until, rewrite, gaps, citations]
      additionalProperties: false
      properties:
        text: {type: string}
        question: {type: string}
        anchor: {type: [string, "null"]}
        since: {oneOf: [{type: "null"}, {type: string, format: date-time}]}
        until: {oneOf: [{type: "null"}, {type: string, format: date-time}]}
        rewrite: {type: boolean}
        gaps: {type: array, items: {type: string}}
        citations: {type: array, items: {type: string, format: uuid}}
    required_processors: [embedding_v1]
    search_profile: pg_default
