views:
  memory_recall:
    description: Search everything remembered, from verbatim messages to lasting traits, best first.
    parameters:
      entity: {type: string, required: true, description: Whose memory to search}
      task: {type: string, required: true, description: The question or the task at hand}
      limit: {type: integer, default: 20, minimum: 1, maximum: 100}
      exclude_session: {type: string, description: "A conversation to leave out, such as this one"}
      exclude_from: {type: integer, minimum: 0, maximum: 1000000000, description: Leave it out only from this ordinal on}
      min_relevance: {type: number, default: 0, minimum: 0, maximum: 1, description: 0.1 leaves out what is unrelated}
    query:
      q: "{{task}}"
      scope:
        entities: ["{{entity}}"]
        collections: [messages, memories, scenes, persona]
        exclude_thread: "{{exclude_session}}"
        exclude_from: "{{exclude_from}}"
      min_relevance: "{{min_relevance}}"
      k: "{{limit}}"
      include: [text, collection, type, key, occurred_at]
      render: true

  standing_instructions:
    description: The rules that always apply, highest priority first, and then the latest.
    parameters:
      entity: {type: string, required: true, description: Whose rules to list}
      min_priority: {type: integer, default: 80, minimum: 0, maximum: 100}
      limit: {type: integer, default: 50, minimum: 1, maximum: 100}
    query:
      mode: structured
      scope:
        entities: ["{{entity}}"]
        collections: [memories]
      where:
        memory_kind: {eq: instruction}
        priority: {gte: "{{min_priority}}"}
      order_by: [{field: priority, direction: desc}, {field: occurred_at, direction: desc}]
      k: "{{limit}}"
      include: [text, occurred_at]
      fields: [priority]
      render: true

  session_window:
    description: The messages of one conversation, in the order they were said.
    parameters:
      entity: {type: string, required: true, description: Whose conversation it is}
      session_id: {type: string, required: true}
      from_ordinal: {type: integer, minimum: 0, description: Start at this position}
      limit: {type: integer, default: 100, minimum: 1, maximum: 100}
    query:
      mode: structured
      scope:
        entities: ["{{entity}}"]
        collections: [messages]
      where:
        session_id: {eq: "{{session_id}}"}
        ordinal: {gte: "{{from_ordinal}}"}
      order_by: [{field: ordinal}]
      k: "{{limit}}"
      include: [text, occurred_at]
      fields: [role, speaker, ordinal]
      render: true
