"""What a catalog may not do when it comes from a client and not from the operator."""

from collections.abc import Collection

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.providers import (
    LOCAL_PROVIDER,
    OPENAI_PROVIDER,
    OPENAI_SETTINGS,
    Embedding,
    Models,
)

_HARMLESS_EMBEDDING_PARAMS = ("dimensions", "encoding_format", "input_type")
_WAY_FORWARD = "the operator can publish it with `memseek publish`"


def confine(catalog: Catalog, allowed_providers: Collection[str]) -> None:
    """Refuse SQL and tables, and leave the catalog able only to name providers that the operator allows."""
    for collection in catalog.collections:
        if collection.source:
            _refuse(collection, "follow a table", "source")
    for view in catalog.views:
        if view.kind == "sql":
            _refuse(view, "hold SQL", "sql")
    for derivation in catalog.derivations:
        for task in derivation.tasks:
            if task.use == "sql":
                _refuse(task, "hold SQL", "use")
    read_as_upload(catalog)
    _check_provider_names(catalog.models, allowed_providers)


def _refuse(part: Model, action: str, *path: str | int) -> None:
    part.fail("capability", f"an uploaded catalog cannot {action}; {_WAY_FORWARD}", *path)


def read_as_upload(catalog: Catalog) -> None:
    """A provider that spells out OpenAI's own address and variable is just the operator's `openai`."""
    catalog._uploaded = True
    models = catalog.models
    for name, provider in list(models.providers.items()):
        spelt_out = {key: value for key in OPENAI_SETTINGS if (value := getattr(provider, key))}
        provider.base_url = provider.api_key_env = None
        if provider.adapter == "fake" or not spelt_out:
            continue
        for key, value in spelt_out.items():
            if value.rstrip("/") != OPENAI_SETTINGS[key]:
                _refuse(provider, f"choose a provider's `{key}` ({shown(value)})", key)
        models.providers[OPENAI_PROVIDER] = models.providers.pop(name)
        for alias in models.aliases.values():
            alias.targets = [
                OPENAI_PROVIDER + t.removeprefix(name) if t.startswith(f"{name}:") else t
                for t in alias.targets
            ]
        if models.embedding.provider == name:
            models.embedding.provider = OPENAI_PROVIDER


def _check_provider_names(models: Models, allowed: Collection[str]) -> None:
    usable = {*allowed, *(name for name, provider in models.providers.items() if provider.adapter == "fake")}

    def require_allowed(part: Model, provider: str, *path: str | int) -> None:
        if provider not in usable:
            _refuse(
                part, f"use the provider {shown(provider)} unless MEMSEEK_UPLOAD_PROVIDERS lists it", *path
            )

    for alias in models.aliases.values():
        for index, target in enumerate(alias.targets):
            require_allowed(alias, target.partition(":")[0], "targets", index)
    embedding = models.embedding
    if embedding.provider != LOCAL_PROVIDER:
        require_allowed(embedding, embedding.provider, "provider")
    elif embedding.model != Embedding().model:
        _refuse(embedding, "choose which model the server downloads", "model")
    for key in embedding.params:
        if key not in _HARMLESS_EMBEDDING_PARAMS or embedding.provider == LOCAL_PROVIDER:
            _refuse(embedding, f"set the embedding parameter {shown(key)}", "params", key)
