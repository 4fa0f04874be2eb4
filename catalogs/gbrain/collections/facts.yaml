collections:
  facts:
    description: A bounded index of the facts that pages declare.
    mode: keyed
    default_type: fact_index
    answerable: true
    schema:
      properties:
        facts:
          type: array
          items:
            type: object
            required: [page_key, text]
            properties: {page_key: {type: string}, text: {type: string}}
        page_keys: {type: array, items: {type: string}}
        truncated: {type: boolean}
        omitted_facts: {type: integer, minimum: 0}
