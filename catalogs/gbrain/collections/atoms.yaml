collections:
  atoms:
    description: Small lasting memories, each citing the transcript behind it.
    mode: event
    default_type: atom
    answerable: true
    schema:
      properties:
        kind: {type: string, enum: [fact, preference, commitment, decision, outcome, relationship]}
        confidence: {type: number, minimum: 0, maximum: 1}
