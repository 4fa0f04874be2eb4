"""HTTP and MCP. Both are thin: a key check, then one call through the SDK."""
