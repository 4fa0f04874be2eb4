"""The one place that imports litellm. That takes seconds and 200 MB, so it waits until a model is called."""

import asyncio
import functools
import importlib
import logging
import os
import warnings
from types import ModuleType

from memseek.threads import in_daemon_thread


@functools.cache
def _import_litellm() -> ModuleType:
    # Left alone, the import downloads a price list and reads whatever .env it finds.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    # By name, so that mypy does not read all of it for types that nothing here uses.
    litellm = importlib.import_module("litellm")
    vars(litellm).update(telemetry=False, suppress_debug_info=True, turn_off_message_logging=True)
    # Its log lines quote prompts and replies.
    logging.getLogger("LiteLLM").disabled = True
    return litellm


async def load_litellm() -> ModuleType:
    """The module, imported in a thread so that leases are renewed meanwhile."""
    # It gives a dozen of these about its own types, some only at a later call. By then a test runner may have
    # reset the filters, and made each an error.
    warnings.filterwarnings("ignore", "Items? .* on TypedDict class .* `ReadOnly` qualifier")
    if _import_litellm.cache_info().currsize:
        return _import_litellm()
    return await asyncio.wrap_future(in_daemon_thread(_import_litellm))
