views:
  graph_query:
    description: Paths along the links from one page, shortest first, each with the edges that it rests on.
    kind: graph
    graph: {edges: edges, nodes: pages}
    parameters:
      predicates:
        type: string_array
        item_enum: [works_at, invested_in, founded, advises, attended, mentions, image_of, wikilink_basename]
