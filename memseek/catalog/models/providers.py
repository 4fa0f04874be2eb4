"""Which language models a catalog uses."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Identifier, Model, Positive

LOCAL_PROVIDER = "local"
OPENAI_PROVIDER = "openai"
# What a provider sets when it spells out OpenAI's own service.
OPENAI_SETTINGS = {"base_url": "https://api.openai.com/v1", "api_key_env": "OPENAI_API_KEY"}
# Usable without being declared. With no targets, each is the operator's MEMSEEK_MODEL.
# A catalog written for the original Memseek can count on the last three, which its server declares.
BUILT_IN_ALIASES = ("default", "cheap", "strong", "importance_scorer")


class Provider(Model):
    adapter: Literal["openai_compat", "fake"] = "openai_compat"
    base_url: str | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    json_capability: Literal["json_schema", "json_object", "none"] = "json_schema"
    json_schema_strict: bool = False
    token_limit_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"

    @model_validator(mode="after")
    def _keeps_keys_private(self) -> Self:
        if self.base_url is not None and self.adapter != "fake":
            url = urlsplit(self.base_url)
            on_this_machine = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
            if not (on_this_machine or (url.scheme == "https" and url.hostname)):
                self.fail(
                    "schema", f"{shown(self.base_url)} should be https, or http on localhost", "base_url"
                )
        return self


class ModelParams(Model):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_output_tokens: Positive | None = None


class Alias(Model):
    # `provider:model`, tried in order. An undeclared provider is litellm's of that name.
    targets: list[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*:\S+$")]] = []
    params: ModelParams = Field(default_factory=ModelParams)
    context_tokens: Annotated[int, Field(ge=4096)] = 60_000


class Embedding(Model):
    provider: Identifier = LOCAL_PROVIDER
    model: str = "Xenova/all-MiniLM-L6-v2"
    dimensions: Annotated[int, Field(ge=8, le=4096)] = 384
    space: str = "default"
    batch: Annotated[int, Field(ge=1, le=256)] = 64
    max_text_chars: Positive = 16_000
    params: dict[str, Any] = {}
    # What models such as e5 expect before a text.
    query_prefix: str = ""
    passage_prefix: str = ""

    @model_validator(mode="after")
    def _describes_one_model(self) -> Self:
        if self.provider != LOCAL_PROVIDER and "model" not in self.model_fields_set:
            self.fail("schema", f"an embedding from {shown(self.provider)} needs `model`", "provider")
        if (
            self.model != Embedding.model_fields["model"].default
            and "dimensions" not in self.model_fields_set
        ):
            self.fail("schema", f"the embedding model {shown(self.model)} needs `dimensions`", "model")
        return self

    def check_pooling(self) -> None:
        if self.provider == LOCAL_PROVIDER:
            pooling = str(self.params.get("pooling", "mean"))
            self.require_known("pooling", pooling, ("mean", "cls", "last_token"), "params", "pooling")


class ModelDefaults(Model):
    derivation: Identifier = "default"
    fold: Identifier | None = None


class Models(Model):
    providers: dict[Identifier, Provider] = {}
    aliases: dict[Identifier, Alias] = {}
    embedding: Embedding = Field(default_factory=Embedding)
    defaults: ModelDefaults = Field(default_factory=ModelDefaults)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if "embed" in self.aliases:
            self.fail("schema", "the alias `embed` is reserved; use `embedding`", "aliases", "embed")
        for name in BUILT_IN_ALIASES:
            self.aliases.setdefault(name, Alias())
        for key in ("derivation", "fold"):
            if alias := getattr(self.defaults, key):
                self.require_known("model alias", alias, self.aliases, "defaults", key)
        return self
