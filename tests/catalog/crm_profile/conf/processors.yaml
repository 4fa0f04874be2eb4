processors:
  - name: embedding_v1
    kind: embedding
    input: {collections: [crm_events, profiles]}
  - name: importance
    kind: score
    source: llm
    input: {collections: [crm_events]}
    model: cheap
    prompt: Rate from 1 to 10 how much each event matters to the account.
    scale: [1, 10]
    default: 5
    render: true
  - name: trust
    kind: score
    source: constant
    input: {collections: [profiles]}
    scale: [0, 1]
    value: 0.5
  - name: sentiment
    kind: json
    source: llm
    input: {collections: [crm_events], types: [email]}
    model: cheap
    prompt: Say how the customer feels.
    output_schema:
      type: object
      required: [label, strength]
      properties:
        label: {type: string, enum: [positive, neutral, negative]}
        strength: {type: number, minimum: 0, maximum: 1}
    default_output: {label: neutral, strength: 0}
    score_fields: {feeling: strength}
