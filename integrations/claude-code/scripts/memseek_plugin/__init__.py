"""The hooks of the Claude Code plugin. Standard library only, Python 3.9 or later."""
