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
        tags: {type: array, items: {type: string}, index: true, description: "From front matter and text, in lower case; a/b brings a"}
        properties: {type: object, description: All of the front matter}
        tasks: {type: array, description: "Each has line, text, status (open, done or cancelled) and perhaps due"}
        timeline: {type: array, description: "The lines that start with a date, each with line, date and text"}
    defaults:
      title: "{{key}}"
      text: ["{{title}}\n\n{{body}}", "{{title}}"]
