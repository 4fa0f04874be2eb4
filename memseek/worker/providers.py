"""From a catalog's name for a model to the arguments of a litellm call."""

import os
from collections.abc import Mapping
from typing import Any

from memseek.catalog.models.providers import OPENAI_PROVIDER, OPENAI_SETTINGS
from memseek.worker.job import JobDeferredError

# Only a new worker can have another environment, and its start resumes the job.
_UNTIL_RESTART_SECONDS = 3600


def is_openai(provider: str, declared: Mapping[str, Any]) -> bool:
    """Whether this is OpenAI's own service, by name or with its address and variable spelt out."""
    variable = declared.get("api_key_env")
    if address := declared.get("base_url"):
        return {"base_url": address.rstrip("/"), "api_key_env": variable} == OPENAI_SETTINGS
    return provider == OPENAI_PROVIDER and variable in (None, OPENAI_SETTINGS["api_key_env"])


def litellm_arguments(provider: str, model: str, declared: Mapping[str, Any] | None) -> dict[str, Any]:
    """`declared` is the catalog's `providers` entry. Without an address there, the provider is litellm's."""
    declared = declared or {}
    arguments = {"model": f"{provider}/{model}"}
    if is_openai(provider, declared):
        # With no address, litellm goes to OpenAI, or where the operator's OPENAI_BASE_URL says.
        arguments = {"model": f"openai/{model}"}
    elif declared.get("base_url"):
        # Given no key, litellm would send OPENAI_API_KEY to this address.
        arguments = {"model": f"openai/{model}", "api_base": declared["base_url"], "api_key": "none"}
    if variable := declared.get("api_key_env"):
        if not os.environ.get(variable):
            detail = f"The provider {provider} needs a key. Set {variable} and restart the worker."
            raise JobDeferredError("no_api_key", detail, _UNTIL_RESTART_SECONDS)
        arguments["api_key"] = os.environ[variable]
    return arguments
