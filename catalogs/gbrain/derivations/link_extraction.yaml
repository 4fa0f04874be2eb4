name: link_extraction
description: Makes an edge of every link between two pages, typed by the cues in its sentence.
sources:
  changed_pages: {collections: [pages]}
tasks:
  - {id: links, use: extract_relations}
emit: {collection: edges}
