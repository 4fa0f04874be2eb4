"""Every kind of job that the worker does."""

from memseek.settings import Settings
from memseek.worker.job import Handler


def all_handlers(settings: Settings) -> list[Handler]:
    return []
