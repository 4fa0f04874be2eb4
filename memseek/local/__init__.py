"""Which database Memseek uses, and what it runs on this machine: PostgreSQL, and the services of `up`."""

from memseek.local.finding import database_url

__all__ = ["database_url"]
