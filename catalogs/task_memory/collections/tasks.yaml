collections:
  tasks:
    description: Pieces of work, each keyed by its id. The text is the goal.
    mode: keyed
    default_type: task
    mask_secrets: true
    searchable: false
    schema:
      required: [status]
      properties:
        status: {enum: [active, paused, completed, failed, cancelled]}
        outcome: {type: string}
        session_id: {type: string}
        metadata: {type: object}

  events:
    description: What happened, word for word. Facts are drawn from records of type turn.
    mode: event
    default_type: event
    mask_secrets: true
    answerable: true
    schema:
      required: [role, event_type]
      properties:
        role: {enum: [user, assistant, system, tool, agent]}
        event_type: {type: string, minLength: 1, maxLength: 64}
        task_run_id: {type: string, format: uuid}
        session_id: {type: string}
        payload: {type: object}
        metadata: {type: object}

  checkpoints:
    description: Where a task stood. The text is the summary.
    mode: event
    default_type: checkpoint
    mask_secrets: true
    searchable: false
    schema:
      required: [task_run_id]
      properties:
        task_run_id: {type: string, format: uuid}
        completed_steps: {type: array, items: {type: string}}
        pending_steps: {type: array, items: {type: string}}
        decisions: {type: array, items: {type: string}}
        blockers: {type: array, items: {type: string}}
        artifacts: {type: array}
        metadata: {type: object}

  sessions:
    description: When each session began and ended, keyed by its id.
    mode: keyed
    default_type: session
    searchable: false
    schema:
      properties:
        ended_at: {type: string, format: date-time}
        metadata: {type: object}
