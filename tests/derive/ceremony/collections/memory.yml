collections:
  - name: turns
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, role]
      additionalProperties: false
      properties: {text: {type: string, minLength: 1}, role: {enum: [user, assistant]}}
    required_processors: [embedding_v1, origin]
    search_profile: pg_default

  - name: claims
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, priority, said_in, supersedes]
      additionalProperties: false
      properties:
        text: {type: string, minLength: 1, maxLength: 400}
        priority: {type: integer, minimum: -1, maximum: 100}
        said_in: {type: array, uniqueItems: true, items: {type: string, format: uuid}}
        supersedes: {type: array, items: {type: string, format: uuid}}
    fields:
      priority: {path: content.priority, type: integer, filter: true, sort: true, project: true}
    required_processors: [embedding_v1, importance]
    search_profile: pg_default
    answerable: true

  - name: topics
    version: 1
    active: true
    mode: keyed
    # A retraction could not pass this.
    schema:
      type: object
      required: [text, heat]
      additionalProperties: false
      properties: {text: {type: string, minLength: 1}, heat: {type: integer}}
    required_processors: [embedding_v1]
    search_profile: pg_default

  - name: profile
    version: 1
    active: true
    mode: keyed
    schema: {type: object, required: [text], properties: {text: {type: string}, tombstone: {type: boolean}}}
    search_profile: pg_default

  - name: learning_signals
    version: 1
    active: true
    mode: event
    schema:
      type: object
      required: [text, artifact_use, signal]
      additionalProperties: false
      properties:
        text: {type: string}
        artifact_use: {type: object}
        signal: {type: object}
        evidence: {type: object}
        execution_refs: {type: array}
    search_profile: pg_default

  - name: prompts
    version: 1
    active: true
    mode: keyed
    schema: {type: object, required: [text], properties: {text: {type: string}}}
    search_profile: pg_default
