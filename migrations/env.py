"""Alembic's entry point. The caller passes an open connection, and the schema to bring up to date."""

from alembic import context

attributes = context.config.attributes
context.configure(
    connection=attributes["connection"],
    version_table="_migrations",
    version_table_schema=attributes["schema"],
)
context.run_migrations()
