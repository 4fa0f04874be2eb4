"""The variables that set Engram up, read where Memseek's own are not set."""

import os

from memseek.settings import Settings


def settings_from_environment() -> Settings:
    settings = Settings()
    settings.database_url = settings.database_url or os.environ.get("ENGRAM_DATABASE_URL") or None
    provider, model = os.environ.get("ENGRAM_LLM_PROVIDER"), os.environ.get("ENGRAM_LLM_MODEL")
    if provider and model and not os.environ.get("MEMSEEK_MODEL"):
        settings.model = model if provider == "litellm" else f"{provider}/{model}"
        # litellm reads keys from the environment.
        key = f"{provider.upper()}_API_KEY"
        if os.environ.get(f"ENGRAM_{key}") and not os.environ.get(key):
            os.environ[key] = os.environ[f"ENGRAM_{key}"]
    return settings
