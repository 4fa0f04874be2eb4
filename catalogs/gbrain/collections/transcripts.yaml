collections:
  transcripts:
    description: Conversations, word for word.
    mode: event
    default_type: transcript
    answerable: true
