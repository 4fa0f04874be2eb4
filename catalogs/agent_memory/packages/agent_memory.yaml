name: agent_memory
version: 0.3.0
description: What was said, the claims drawn from it, the scenes they form, and the traits that last.
