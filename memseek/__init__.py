"""Memory for AI agents that lives inside PostgreSQL."""
