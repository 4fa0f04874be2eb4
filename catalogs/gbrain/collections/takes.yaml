collections:
  takes:
    description: One current index of the conclusions that the evidence supports.
    mode: keyed
    default_type: take_index
    answerable: true
    schema:
      properties:
        takes: {type: array, maxItems: 12, items: {type: object}}
