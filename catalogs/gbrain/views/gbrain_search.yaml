views:
  gbrain_search:
    description: Search pages, transcripts, facts and everything distilled from them, best first.
    parameters:
      query: {type: string, required: true, description: What to look for}
      anchor: {type: string, description: A page; results near it in the graph rank higher}
      limit: {type: integer, default: 10, minimum: 1, maximum: 100}
    query:
      q: "{{query}}"
      scope:
        collections: [pages, transcripts, facts, atoms, patterns, concepts, takes]
      k: "{{limit}}"
      graph_boost: {anchor: "{{anchor}}", graph: graph_query, weight: 0.2}
      include: [text, collection, type, key, occurred_at]
      render: true
