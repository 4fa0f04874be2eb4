collections:
  procedures:
    description: How a skill is carried out, one section a key.
    mode: keyed
    default_type: skill
