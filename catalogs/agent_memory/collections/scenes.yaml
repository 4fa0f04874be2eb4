collections:
  scenes:
    description: One current summary for each project or situation.
    mode: keyed
    default_type: scene
    answerable: true
