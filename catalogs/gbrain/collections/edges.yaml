collections:
  edges:
    description: Typed links between pages, each citing the page that makes it.
    mode: event
    default_type: edge
    searchable: false
    schema:
      required: [subject, predicate, object]
      properties:
        subject: {type: string, description: The key of the page that links}
        predicate:
          type: string
          enum: [works_at, invested_in, founded, advises, attended, mentions, image_of, wikilink_basename]
        object: {type: string, description: The key of the page linked to}
        link_source: {type: string, description: How the link was written}
        context: {type: string, description: The words around the link}
        confidence: {type: number, minimum: 0, maximum: 1}
    text_projection: "{{subject}} {{predicate}} {{object}}"
