name: fact_extraction
description: Gathers the list items under each page's Facts heading.
sources:
  changed_pages: {collections: [pages]}
tasks:
  - id: facts
    use: extract_facts
    with: {heading: Facts, max_facts: 100, max_fact_chars: 80}
emit: {collection: facts, keys: [page_facts]}
