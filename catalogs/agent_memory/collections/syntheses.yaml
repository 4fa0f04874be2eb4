collections:
  syntheses:
    description: Saved answers, one current version for each question.
    mode: keyed
    default_type: synthesis
    schema:
      properties:
        question: {type: string}
        gaps: {type: array, items: {type: string}, description: What the evidence did not cover}
