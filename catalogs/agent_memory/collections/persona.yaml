collections:
  persona:
    description: The traits that stayed true across scenes, one a key.
    mode: keyed
    default_type: trait
    answerable: true
