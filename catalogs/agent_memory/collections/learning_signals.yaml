collections:
  learning_signals:
    description: Feedback on rendered prompts, kept as evidence for better procedures.
    mode: event
    default_type: evaluation
    mask_secrets: true
    searchable: false
    schema:
      properties:
        artifact_use: {type: object}
        signal: {type: object}
        evidence: {type: object}
        execution_refs: {type: array}
