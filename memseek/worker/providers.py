"""From a name for a model to the arguments of a litellm call: where it is, and which key opens it."""

from collections.abc import Mapping
from typing import Any

from memseek.catalog.models.providers import OPENAI_PROVIDER, OPENAI_SETTINGS
from memseek.sdk.operation import Json
from memseek.settings import Settings
from memseek.variables import lend
from memseek.worker.job import JobDeferredError

# Only a new worker can have another environment, and its start resumes the job.
_UNTIL_RESTART_SECONDS = 3600
_OPENAI_KEY = OPENAI_SETTINGS["api_key_env"]
# A provider's variables begin with the first word of its name, or with these.
_OTHER_PREFIXES = {
    "bedrock": ("AWS_",),
    "sagemaker": ("AWS_",),
    "gemini": ("GOOGLE_API_KEY",),
    "vertex": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "huggingface": ("HF_",),
    "cohere": ("CO_API_KEY",),
    "openrouter": ("OR_",),
}
_ADDRESSES = ("_BASE_URL", "_API_BASE")


def is_openai(provider: str, declared: Mapping[str, Any]) -> bool:
    """Whether this is OpenAI's own service, by name or with its address and variable spelt out."""
    variable = declared.get("api_key_env")
    if address := declared.get("base_url"):
        return {"base_url": address.rstrip("/"), "api_key_env": variable} == OPENAI_SETTINGS
    return provider == OPENAI_PROVIDER and variable in (None, _OPENAI_KEY)


def follows_openai_targets(settings: Settings) -> bool:
    """If not, a catalog written for OpenAI runs on the operator's model.

    A key that is only in `.env` never takes text away from another model that the operator has chosen.
    """
    if settings.variables.exported(_OPENAI_KEY) or OPENAI_PROVIDER in settings.provider_access:
        return True
    chose_another = settings.model and (settings.model_api_base or not settings.model.startswith("openai/"))
    return bool(settings.variables.get(_OPENAI_KEY)) and not chose_another


def goes_to_operator(target: str | None, providers: Mapping[str, Any], follows_openai: bool) -> bool:
    """Whether a catalog's `provider:model`, or the lack of one, means MEMSEEK_MODEL."""
    if not target:
        return True
    name = target.partition(":")[0]
    declared = providers.get(name, {})
    return declared.get("adapter") != "fake" and is_openai(name, declared) and not follows_openai


def operator_arguments(settings: Settings) -> Json | None:
    """For MEMSEEK_MODEL, if there is one."""
    if not settings.model:
        return None
    return {"model": settings.model} | (
        {"api_base": settings.model_api_base} if settings.model_api_base else {}
    )


def catalog_arguments(provider: str, model: str, declared: Mapping[str, Any], settings: Settings) -> Json:
    """`declared` is the catalog's `providers` entry. Without an address there, the provider is litellm's."""
    if is_openai(provider, declared):
        arguments, variable = {"model": f"openai/{model}"}, declared.get("api_key_env")
        if OPENAI_PROVIDER in settings.provider_access or settings.variables.get(_OPENAI_KEY):
            return arguments
    else:
        arguments, variable = {"model": f"{provider}/{model}"}, declared.get("api_key_env")
        if declared.get("base_url"):
            # Given no key, litellm would send OPENAI_API_KEY to this address.
            arguments = {"model": f"openai/{model}", "api_base": declared["base_url"], "api_key": "none"}
    if variable:
        if not (key := settings.variables.get(variable)):
            detail = f"The provider {provider} needs a key. Set {variable} and restart the worker."
            raise JobDeferredError("no_api_key", detail, _UNTIL_RESTART_SECONDS)
        arguments["api_key"] = key
    return arguments


def with_access(arguments: Json, provider: str, settings: Settings) -> Json:
    """Completes the arguments, and lets litellm see what `.env` holds for this one provider."""
    arguments = settings.provider_access.get(provider, {}) | arguments
    if {"api_base", "api_key"} <= arguments.keys():
        return arguments
    variables = _from_dotenv(provider, settings)
    if "api_base" not in arguments:
        _refuse_stray_address(provider, variables, settings)
    lend(variables)
    is_private = "api_base" in arguments or address_of(provider, settings)
    if provider == OPENAI_PROVIDER and is_private and not settings.variables.get(_OPENAI_KEY):
        # A local server needs no key, but the OpenAI client insists on one.
        arguments.setdefault("api_key", "none")
    return arguments


def address_of(provider: str, settings: Settings) -> str | None:
    """Where the operator's variables send this provider's calls, if not to its own service."""
    variables = _from_dotenv(provider, settings)
    names = [
        prefix + ending for prefix in (provider.upper(), _word(provider).upper()) for ending in _ADDRESSES
    ]
    found = (settings.variables.exported(name) or variables.get(name) for name in names)
    return settings.provider_access.get(provider, {}).get("api_base") or next(filter(None, found), None)


def _word(provider: str) -> str:
    return provider.partition("_")[0]


def _from_dotenv(provider: str, settings: Settings) -> dict[str, str]:
    prefixes = (_word(provider).upper(), *_OTHER_PREFIXES.get(_word(provider), ()))
    variables, key = settings.variables, f"{provider.upper()}_API_KEY"
    exported = variables.exported(key)
    if exported and variables.dotenv.get(key, exported) != exported and not _dotenv_is_ours(settings):
        # The file's address and options belong with the file's key.
        return {}
    return {name: value for name, value in variables.only_in_dotenv().items() if name.startswith(prefixes)}


def _dotenv_is_ours(settings: Settings) -> bool:
    return "MEMSEEK_MODEL" in settings.variables.dotenv


def _refuse_stray_address(provider: str, variables: Mapping[str, str], settings: Settings) -> None:
    """Following it may send text to another program's gateway; ignoring it, a gateway's text to the provider."""
    key = f"{provider.upper()}_API_KEY"
    address = next((name for name in variables if name.endswith(_ADDRESSES)), None)
    is_exported_alone = settings.variables.exported(key) and key not in settings.variables.dotenv
    if address and is_exported_alone and not _dotenv_is_ours(settings):
        raise JobDeferredError(
            "no_model",
            f"{key} is exported, but {address} is only in .env, which may be another program's. Export it "
            "(empty, to go without it) or put MEMSEEK_MODEL in that file, and restart the worker.",
            _UNTIL_RESTART_SECONDS,
        )
