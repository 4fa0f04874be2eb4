views:
  orphan_pages:
    description: Pages that link to no other page, and that none links to.
    kind: graph_orphans
    graph: {edges: edges, nodes: pages}
