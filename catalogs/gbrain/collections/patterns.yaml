collections:
  patterns:
    description: What recurs across edges and atoms, each citing at least two.
    mode: event
    default_type: pattern
    answerable: true
