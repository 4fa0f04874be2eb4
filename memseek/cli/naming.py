"""Saying which models text will go to, before it does."""

from memseek.cli.common import say


def name_models(url: str, workspace: str, *, own: bool = False, unless: str = "") -> str:
    """Those of the workers that are running; with none, or with `own`, those of this command's settings.

    Returns its words. Passed back as `unless`, the same are not said twice.
    """
    from contextlib import suppress

    from psycopg import ProgrammingError

    from memseek.database.connections import connect, function_rows
    from memseek.settings import Settings
    from memseek.worker.destinations import destinations, routing

    models, running = None, []
    # The workspace, or Memseek itself, may be yet to be installed.
    with connect(url) as connection, suppress(ProgrammingError):
        running = [row for (row,) in function_rows(connection, "memseek", "_worker_routings", workspace)]
        [(models,)] = function_rows(connection, workspace, "_declared_models")
    routings = [routing(Settings())] if own or not running else running
    words = "\n".join(
        dict.fromkeys(
            f"{kind.replace('_', ' ').capitalize()}: {model}"
            for each in routings
            for kind, model in destinations(each, models).items()
        )
    )
    if words != unless:
        say(words, error=True)
    return words
