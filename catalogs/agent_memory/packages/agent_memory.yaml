packages:
  - name: agent_memory
    version: 1.0.0
    description: What was said, the claims drawn from it, the scenes they form, and the traits that last.
  # The original Memseek's version, for programs that ask for it by number.
  - {name: agent_memory, version: 0.3.0}
