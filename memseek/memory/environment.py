"""The variables that set Engram up. They give way to Memseek's own, and beat those that any program may set."""

from memseek.settings import DEFAULT_OPENAI_MODEL, Settings, without_driver


def settings_from_environment() -> Settings:
    settings = Settings()
    variable = settings.variables.get
    if (url := variable("ENGRAM_DATABASE_URL")) and not variable("MEMSEEK_DATABASE_URL"):
        settings.database_url = without_driver(url)
    if variable("MEMSEEK_MODEL"):
        return settings
    provider, model = variable("ENGRAM_LLM_PROVIDER"), variable("ENGRAM_LLM_MODEL")
    if provider and model:
        settings.model = model if provider == "litellm" else f"{provider}/{model}"
    elif provider:
        settings.model = DEFAULT_OPENAI_MODEL if provider == "openai" else None
    for name in {"openai", (settings.model or "openai").partition("/")[0]}:
        for argument, suffix in (("api_key", "API_KEY"), ("api_base", "BASE_URL")):
            if value := variable(f"ENGRAM_{name.upper()}_{suffix}"):
                settings.provider_access.setdefault(name, {})[argument] = value
    return settings
