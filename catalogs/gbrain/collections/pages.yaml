collections:
  pages:
    description: Markdown pages, one current version for each key.
    mode: keyed
    default_type: page
    answerable: true
    schema:
      properties:
        title: {type: string}
        body: {type: string, description: The page as markdown}
        type: {type: string, description: "What the page is about: person, company, meeting..."}
        aliases: {type: array, items: {type: string}, description: Other names that links may use}
        gbrain_enriched: {type: boolean, description: Its text ends with a note drawn from other records}
    defaults:
      title: "{{key}}"
      text: ["{{title}}\n\n{{body}}", "{{title}}"]
