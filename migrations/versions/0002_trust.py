"""The tables of the second release."""

from alembic import context

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    context.config.attributes["run_scripts"](revision)
