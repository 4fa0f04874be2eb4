"""What Memseek runs on this machine when it is given no database: PostgreSQL, and the services of `up`."""

from memseek.settings import Settings


def database_url() -> str:
    """The configured database URL, else that of the managed local database, started if need be."""
    settings = Settings()
    if settings.database_url:
        return settings.database_url
    # Not at the top: it needs a Unix, and a configured URL does not.
    from memseek.local.cluster import Cluster

    return Cluster(settings.home).start()
