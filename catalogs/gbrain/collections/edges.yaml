collections:
  edges:
    description: Typed links between pages, each citing the page that says it.
    mode: event
    default_type: edge
    searchable: false
    schema:
      required: [subject, predicate, object]
      properties:
        subject: {type: string, description: "The key of the page that does it, or that links"}
        predicate:
          type: string
          description: founded, invested_in, advises, works_at, attended, image_of, mentions, or the name of a property
        object: {type: string, description: "The key of the page that it is done to, or that is linked to"}
        link_source: {type: string, description: How the link was written}
        context: {type: string, description: The words around the link}
        confidence: {type: number, minimum: 0, maximum: 1}
    text_projection: "{{subject}} {{predicate}} {{object}}"
