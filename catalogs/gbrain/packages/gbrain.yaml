packages:
  - name: gbrain
    version: 1.0.0
    description: Markdown pages that wire themselves into a cited graph.
  # The original Memseek's version, for programs that ask for it by number.
  - {name: gbrain, version: 0.13.0}
