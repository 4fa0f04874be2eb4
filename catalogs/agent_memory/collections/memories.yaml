collections:
  memories:
    description: Single claims, each citing the messages behind it.
    mode: event
    default_type: memory
    answerable: true
    schema:
      properties:
        memory_kind:
          type: string
          enum: [persona, episodic, instruction]
          default: episodic
          description: A lasting trait, something that happened, or a rule for the agent
        priority:
          type: integer
          minimum: 0
          maximum: 100
          default: 50
          description: How much it matters; an instruction of 80 or more is a standing rule
