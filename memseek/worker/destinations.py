"""Names the models that a workspace's text goes to, without loading litellm."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from memseek.catalog.models.providers import LOCAL_PROVIDER, OPENAI_PROVIDER
from memseek.sdk.operation import Json
from memseek.settings import Settings
from memseek.worker.providers import address_of, follows_openai_targets, goes_to_operator, is_openai

_CHAT_OFF = "none (LLM_FAKE is set)"


def routing(settings: Settings) -> Json:
    """What a worker's settings add to a catalog. Each reports it, since a command may have other settings."""
    model = settings.model and _at(
        settings.model, settings.model_api_base or address_of(settings.model.partition("/")[0], settings)
    )
    return {
        "chats": not settings.llm_fake,
        "model": model,
        "follows_openai_targets": follows_openai_targets(settings),
        "openai_host": _at("", address_of(OPENAI_PROVIDER, settings)),
    }


def destinations(routing: Mapping[str, Any], models: Mapping[str, Any] | None) -> dict[str, str]:
    """`models` is the catalog's section of that name, or None if there is no catalog yet."""
    models = models or {"aliases": {"default": {"targets": []}}, "providers": {}}
    chat = ", ".join(dict.fromkeys(_chat_models(routing, models))) or "none"
    embedding = models.get("embedding") or {"provider": LOCAL_PROVIDER}
    if embedding["provider"] == LOCAL_PROVIDER and LOCAL_PROVIDER not in models["providers"]:
        embedder = "the worker's own, which sends nothing out"
    else:
        embedder = _named(embedding["provider"], embedding["model"], routing, models) or "none"
    return {"chat_model": chat if routing["chats"] else _CHAT_OFF, "embedding_model": embedder}


def _chat_models(routing: Mapping[str, Any], models: Mapping[str, Any]) -> Iterator[str]:
    for alias in models["aliases"].values():
        for target in alias["targets"] or [""]:
            provider, _, model = target.partition(":")
            is_operators = goes_to_operator(target, models["providers"], routing["follows_openai_targets"])
            if name := routing["model"] if is_operators else _named(provider, model, routing, models):
                yield name


def _named(provider: str, model: str, routing: Mapping[str, Any], models: Mapping[str, Any]) -> str | None:
    declared = models["providers"].get(provider, {})
    if declared.get("adapter") == "fake":
        return None
    if is_openai(provider, declared):
        return f"openai/{model}{routing['openai_host']}"
    return _at(f"{provider}/{model}", declared.get("base_url"))


def _at(model: str, address: str | None) -> str:
    """Only the host: the rest of an address can hold a key."""
    if not address:
        return model
    try:
        host = urlsplit(address if "//" in address else f"//{address}").netloc.rpartition("@")[2]
    except ValueError:
        host = "an address that is no URL"
    return f"{model} at {host}"
