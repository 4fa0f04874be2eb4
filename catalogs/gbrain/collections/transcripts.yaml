collections:
  transcripts:
    description: Conversations, word for word.
    mode: event
    default_type: transcript
    mask_secrets: true
    answerable: true
