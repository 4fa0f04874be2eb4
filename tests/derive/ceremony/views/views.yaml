views:
  - name: rules
    version: 1
    active: true
    parameters:
      entity: {type: string, required: true}
    required_capabilities: [structured]
    query:
      mode: structured
      scope: {entities: ["{{entity}}"], collections: [claims]}
      where: {priority: {gte: 80}}
      order_by: [{field: priority, direction: desc}]
      include: [text]
  - name: latest_claims
    version: 1
    active: true
    parameters:
      entity: {type: string, required: true}
    query: {mode: recent, scope: {entities: ["{{entity}}"], collections: [claims]}, k: 5, include: [text]}
  - name: walk
    version: 1
    active: true
    kind: graph
    graph: {edges: edges}
    parameters:
      seed: {type: string, required: true}
      depth: {type: integer, default: 1}
