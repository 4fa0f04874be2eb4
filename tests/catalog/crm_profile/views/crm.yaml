views:
  - name: crm_history
    version: 1
    active: true
    parameters:
      entity: {type: string, required: true, description: The account, min_length: 1, max_length: 255}
      query: {type: string, required: true}
      limit: {type: integer, default: 10, minimum: 1, maximum: 50}
    required_capabilities: [vector, text, recent]
    query:
      q: "{{query}}"
      k: "{{ limit }}"
      sources:
        - name: events
          mode: hybrid
          scope: {entities: ["{{entity}}"], collections: [crm_events], types: [email, call]}
          k: 20
          weight: 1
        - name: profile
          mode: text
          scope: {entities: ["{{entity}}"], collections: [profiles], status: active, versions: current}
          weight: 2
      fuse: {kind: rrf, rank_constant: 60}
      include: [text, scores, collection, collection_version, entity, type, key, status, depth, occurred_at, created_at, run_id]
      render: true

  - name: big_deals
    version: 1
    active: true
    kind: search
    parameters:
      entity: {type: string, required: true}
      at_least: {type: number, default: 1000}
      channels: {type: string_array, default: [email, call], item_enum: [email, call, meeting], max_items: 3}
      due_before: {type: datetime, default: 2100-01-01T00:00:00Z}
      tagged: {type: boolean, default: true}
      direction: {type: string, enum: [asc, desc], default: desc}
    required_capabilities: [structured]
    query:
      mode: structured
      scope: {entities: ["{{entity}}"], collections: [crm_events]}
      where:
        amount: {gte: "{{at_least}}"}
        channel: {in: "{{channels}}"}
        due_at: {lt: "{{due_before}}"}
        tags: {exists: "{{tagged}}"}
      order_by: [{field: amount, direction: "{{direction}}"}]
      include: [text]
      fields: [amount, channel, due_at, tags]

  - name: neighbours
    version: 1
    active: true
    kind: graph
    graph: {edges: relations}
    parameters:
      seed: {type: string, required: true}
      predicates: {type: string_array, default: []}
      direction: {type: string, enum: [out, in, both], default: out}
      depth: {type: integer, default: 1, minimum: 1, maximum: 4}
      limit: {type: integer, default: 20, minimum: 1, maximum: 100}

  - name: lone_notes
    version: 1
    active: true
    kind: graph_orphans
    graph: {edges: relations, nodes: notes}
    parameters:
      limit: {type: integer, default: 50, minimum: 1, maximum: 100}
