"""The first tables of the shared schema and of a workspace."""

from alembic import context

revision = "0001"
down_revision = None


def upgrade() -> None:
    context.config.attributes["run_scripts"](revision)
