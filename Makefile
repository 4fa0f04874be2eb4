.PHONY: database database-down

# Starts PostgreSQL at $DATABASE_URL, or the usual local one if that is not set. It needs no Docker.
database:
	uv run memseek database

database-down:
	uv run memseek down
