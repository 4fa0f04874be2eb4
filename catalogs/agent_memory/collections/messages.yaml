collections:
  messages:
    description: What was said, word for word. Everything else cites its way back here.
    mode: event
    default_type: message
    mask_secrets: true
    answerable: true
    schema:
      properties:
        role: {type: string, default: user, description: "user, assistant, system or tool"}
        speaker: {type: string, description: The name of whoever said it}
        session_id: {type: string, description: The conversation that it belongs to}
        ordinal: {type: integer, minimum: 0, description: Its position in that conversation}
        noted: {type: boolean, description: An agent chose to remember this}
        title: {type: string, description: The title of its conversation}
    context: {thread: session_id, order: ordinal, author: speaker, first_person: {role: user}}
