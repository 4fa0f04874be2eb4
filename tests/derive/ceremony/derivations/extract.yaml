name: extract
trigger:
  write: {collections: [turns], types: [message], statuses: [active], keyed: false}
  debounce_s: 2
sources:
  new_turns: {kind: changes, collections: [turns], types: [message], keyed: false, max_records: 40, max_tokens: 8000}
  rules: {kind: view, view: rules@1, params: {entity: "{{entity}}"}, max_tokens: 1000}
model: strong
limits: {max_tasks: 3, max_llm_calls: 4, max_retrieved_records: 40, max_visible_records: 100, max_total_tokens: 30000, max_wall_s: 90}
tasks:
  - id: proposed
    use: llm
    with:
      model: cheap
      max_output_tokens: 800
      prompt: "PROPOSE for {{ entity }} at {{run.now}}\n{{new_turns.rendered}}"
      output_schema:
        type: object
        required: [candidates]
        properties:
          candidates:
            type: array
            maxItems: 5
            items:
              type: object
              properties: {claim: {type: string}, turn_ids: {type: array, items: {type: string}}}
  - id: similar
    use: search
    with:
      foreach: "{{proposed.candidates}}"
      max_tokens: 1500
      spec:
        q: "{{item.claim}}"
        sources:
          - {name: meaning, mode: hybrid, scope: {entities: ["{{entity}}"], collections: [claims]}, k: 5}
          - {name: words, mode: text, scope: {entities: ["{{entity}}"], collections: [claims]}, k: 5, weight: 0.5}
        fuse: {kind: rrf}
        k: 5
        include: [text, occurred_at]
        fields: [priority]
        render: true
  # Its prompt shows the turns only through the ids that the first task gave.
  - id: decided
    use: llm
    with:
      prompt: "DECIDE\n{{proposed.candidates}}\n{{similar}}\n{{rules.rendered}}"
      output_schema:
        type: object
        required: [records]
        properties:
          records:
            type: array
            items:
              type: object
              required: [text, content, citations]
              properties:
                text: {type: string}
                content: {type: object}
                citations: {type: array, minItems: 1, uniqueItems: true, items: {type: string, format: uuid}}
emit: {from: "{{decided.records}}", collection: claims, type: claim, max_records: 20}
