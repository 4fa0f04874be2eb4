processors:
  - {name: embedding_v1, kind: embedding, input: {collections: [turns, claims, topics, pages, edges, syntheses]}}
  - name: importance
    kind: score
    source: llm
    input: {collections: [claims]}
    model: cheap
    prompt: Rate each record from 1 to 10.
    scale: [1, 10]
    default: 5
    render: true
  - name: origin
    kind: json
    source: constant
    input: {collections: [turns]}
    output_schema: {type: object, required: [trust], properties: {trust: {type: number}}}
    default_output: {trust: 0.9}
    score_fields: {trust: trust}
