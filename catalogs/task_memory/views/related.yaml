views:
  related_memories:
    description: Paths through the relations, from one lineage id.
    kind: graph
    graph: {edges: relations, weight: weight}
