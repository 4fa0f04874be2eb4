collections:
  transcripts:
    description: Conversations, word for word.
    mode: event
    default_type: transcript
    mask_secrets: true
    answerable: true
    schema:
      properties:
        role: {type: string, description: "user, assistant, system or tool"}
        speaker: {type: string, description: The name of whoever said it}
        session_id: {type: string, description: The conversation that it belongs to}
        ordinal: {type: integer, minimum: 0, description: Its position in that conversation}
        title: {type: string, description: The title of that conversation}
