name: group
trigger:
  accumulator: {metric: importance, threshold: 5}
sources:
  new_claims: {kind: changes, collections: [claims]}
  current_topics: {kind: current, collections: [topics], types: [topic], keyed: true, max_records: 15}
model: null
tasks:
  - id: result
    use: llm
    with:
      prompt: "GROUP\n{{current_topics.rendered}}\n{{new_claims.records}}"
      output_schema:
        type: object
        required: [records]
        properties:
          records:
            type: array
            items:
              oneOf:
                - type: object
                  required: [key, content, citations]
                  additionalProperties: false
                  properties:
                    key: {type: string, pattern: "^[a-z-]+$"}
                    text: {type: string}
                    content: {type: object}
                    citations: &ids
                      type: array
                      items: {type: string, pattern: "^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"}
                - type: object
                  required: [key, retract, citations]
                  additionalProperties: false
                  properties: {key: {type: string}, retract: {const: true}, citations: *ids}
emit: {from: "{{result.records}}", collection: topics, type: topic, dynamic_keys: true, max_active_keys: 1, max_records: 15}
