"""Settings, from the environment or from `.env` in the current folder."""

import re
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import AliasChoices, Field, PrivateAttr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from memseek.errors import MemseekError
from memseek.variables import Variables

DEFAULT_OPENAI_MODEL = "openai/gpt-6-luna"


def _model_implied_by_key() -> str | None:
    return DEFAULT_OPENAI_MODEL if Variables().exported("OPENAI_API_KEY") else None


def without_driver(url: str) -> str:
    """An application's own DATABASE_URL is often SQLAlchemy's, as in postgresql+asyncpg://."""
    return re.sub(r"^postgresql\+\w+:", "postgresql:", url)


class Settings(BaseSettings):
    """Each field is read from `MEMSEEK_<NAME>` unless it names other variables, which must be exported."""

    model_config = SettingsConfigDict(env_prefix="MEMSEEK_", env_ignore_empty=True, populate_by_name=True)

    # None if none is set: call memseek.local.database_url() for one that always works.
    database_url: str | None = Field(
        default=None, validation_alias=AliasChoices("MEMSEEK_DATABASE_URL", "DATABASE_URL"), repr=False
    )
    read_database_url: str | None = Field(default=None, repr=False)
    home: Path = Field(default_factory=lambda: user_data_path("memseek"))

    model: str | None = Field(default_factory=_model_implied_by_key)
    model_api_base: str | None = None
    # How that model is asked for JSON, for a server that refuses a schema.
    model_json: Literal["json_schema", "json_object", "none"] = "json_schema"
    # Calls in flight on one worker, for each of derivations, processors and answers.
    model_concurrency: int = Field(
        default=8, ge=1, validation_alias=AliasChoices("MEMSEEK_MODEL_CONCURRENCY", "LLM_MAX_CONCURRENCY")
    )
    llm_fake: bool = Field(default=False, validation_alias="LLM_FAKE")

    # The model providers that a catalog sent over HTTP may name, separated by commas.
    upload_providers: str = "openai"

    # Notifications wake the worker at once; the poll is for where they do not arrive, as behind PgBouncer.
    worker_poll_seconds: float = Field(default=5, gt=0)
    worker_lease_seconds: float = Field(default=15, gt=0)
    # How many common words get a vector, for queries whose words no record holds.
    vocabulary_size: int = Field(default=20_000, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    api_host: str = Field(default="127.0.0.1", validation_alias=AliasChoices("MEMSEEK_API_HOST", "API_HOST"))
    api_port: int = Field(default=8000, validation_alias=AliasChoices("MEMSEEK_API_PORT", "API_PORT"))
    cors_origins: str = Field(
        default="", validation_alias=AliasChoices("MEMSEEK_CORS_ORIGINS", "API_CORS_ORIGINS")
    )
    # Room for the largest record, even if JSON has to escape every character of it.
    max_body_bytes: int = Field(default=32 * 2**20, gt=0)
    request_seconds: float = Field(default=30, gt=0)
    trust_http_catalogs: bool = False
    # The server that `memseek mcp` passes its calls to.
    url: str | None = None
    api_key: str | None = Field(default=None, repr=False)

    _variables: Variables = PrivateAttr(default_factory=Variables)
    _provider_access: dict[str, dict[str, str]] = PrivateAttr(default_factory=dict)

    @property
    def variables(self) -> Variables:
        return self._variables

    @property
    def provider_access(self) -> dict[str, dict[str, str]]:
        """A provider's `api_key` and `api_base`, which then beat its usual variables."""
        return self._provider_access

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: Any,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # One source for both, so that MEMSEEK_DATABASE_URL in the file beats an exported DATABASE_URL.
        ours = {name.lower(): value for name, value in Variables().ours().items()}
        env_settings.env_vars = ours | env_settings.env_vars
        return init_settings, env_settings

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            mistake = error.errors()[0]
            name = str(mistake["loc"][0])
            variable = name if name.isupper() else f"MEMSEEK_{name.upper()}"
            raise MemseekError("settings", f"{variable} is {mistake['input']!r}. {mistake['msg']}") from None

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("database_url", "read_database_url")
    @classmethod
    def _without_driver(cls, url: str | None) -> str | None:
        return url and without_driver(url)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()
