collections:
  snapshots:
    description: Rendered prompts, kept on request exactly as an agent saw them.
    mode: keyed
    default_type: prompt
    searchable: false
