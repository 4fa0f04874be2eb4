collections:
  items:
    description: The JSON values of a key-value store, such as LangGraph's.
    mode: keyed
    default_type: item
    schema:
      properties:
        value: {type: object}
