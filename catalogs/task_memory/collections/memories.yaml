collections:
  memories:
    description: Facts and verbatim turns. A revision supersedes the one before it.
    mode: mixed
    default_type: memory
    answerable: true
    schema:
      properties:
        memory_type: {type: string, default: semantic, minLength: 1, maxLength: 64}
        importance: {type: number, default: 0.5, minimum: 0, maximum: 1}
        main_content: {type: string, description: Context that is kept and not searched}
        session_id: {type: string}
        metadata: {type: object, index: true}
        memory_id: {type: string, format: uuid, description: Set when this updates a revision in place}
        lineage_id: {type: string, format: uuid}
        revision: {type: integer, minimum: 1}
        reason: {type: string, description: Why it was revised}

  relations:
    description: Typed, weighted links between lineages of memories.
    mode: keyed
    default_type: relation
    searchable: false
    schema:
      required: [subject, predicate, object]
      properties:
        subject: {type: string}
        predicate: {type: string, minLength: 1, maxLength: 64}
        object: {type: string}
        weight: {type: number, minimum: 0, maximum: 1}
        source_id: {type: string, format: uuid}
        target_id: {type: string, format: uuid}
        metadata: {type: object}
    defaults:
      text: "{{subject}} {{predicate}} {{object}}"

  summaries:
    description: The running summary of each session.
    mode: keyed
    default_type: summary
    mask_secrets: true
    searchable: false

  backgrounds:
    description: What a caller says came before an exchange. Only the model that draws its facts reads it.
    mode: event
    default_type: background
    mask_secrets: true
    searchable: false
