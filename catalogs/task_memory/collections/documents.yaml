collections:
  documents:
    description: Long inputs, whole. They are searched through their chunks.
    mode: event
    default_type: document
    searchable: false
    schema:
      properties:
        task_run_id: {type: string, format: uuid}
        title: {type: string}
        session_id: {type: string}
        metadata: {type: object}

  chunks:
    description: Passages of a document, with their exact place in it. A model reads those of type unread.
    mode: event
    default_type: chunk
    answerable: true
    schema:
      required: [document_id, index, char_start, char_end, quote_hash]
      properties:
        task_run_id: {type: string, format: uuid}
        document_id: {type: string, format: uuid}
        title: {type: string}
        index: {type: integer}
        heading: {type: string}
        char_start: {type: integer, description: "Characters before it, counted from 0"}
        char_end: {type: integer, description: One past its last character}
        quote_hash: {type: string, description: The SHA-256 of its text}
        max_facts: {type: integer, default: 6, description: How many facts to draw from it}
        session_id: {type: string}
        metadata: {type: object}
