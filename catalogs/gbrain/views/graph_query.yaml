views:
  graph_query:
    description: Paths along the links from one page, shortest first, each with the edges that it rests on.
    kind: graph
    graph: {edges: edges, nodes: pages}
    parameters:
      predicates:
        type: string_array
        description: >-
          The edges to follow: founded, invested_in, advises, works_at, attended, image_of, mentions, or the name of
          a property that holds a link
