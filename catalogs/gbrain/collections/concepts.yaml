collections:
  concepts:
    description: One current index of the themes in the brain.
    mode: keyed
    default_type: concept_index
    answerable: true
    schema:
      properties:
        concepts: {type: array, maxItems: 12, items: {type: object}}
