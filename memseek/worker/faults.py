"""What an error from litellm says of the provider, for chat and embeddings alike."""

import os
import re
from collections.abc import Mapping
from typing import Any

import httpx

# Answers that the request's text may have caused. OpenRouter's moderation answers 403.
REFUSED = frozenset({400, 403, 413, 422})
BUSY = frozenset({429, 502, 503, 529})

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_LITELLMS_PREAMBLE = re.compile(r"^(?:litellm\.\w+: |\w+Error: |\w+Exception - |Error code: \d+ - )+")


def status_of(error: Exception) -> int:
    """The provider's own status. litellm reports some, such as Anthropic's 529, as 500."""
    status = getattr(error, "litellm_provider_origin_status", None) or getattr(error, "status_code", 500)
    # More tokens than the account may send in a minute: no wait would ever let this request through.
    return 413 if status == 429 and "Request too large" in str(error) else int(status)


def never_connected(error: BaseException | None) -> bool:
    """litellm reports this as the server's own error 500."""
    while error is not None and not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        error = error.__cause__ or error.__context__
    return error is not None


def is_out_of_quota(error: Exception) -> bool:
    return bool(
        re.search("insufficient_quota|exceeded your current quota", f"{error} {getattr(error, 'body', '')}")
    )


def reason_of(error: Exception, arguments: Mapping[str, Any]) -> str:
    """The provider's words, without keys. They can quote the request."""
    words = _LITELLMS_PREAMBLE.sub("", str(error))
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in (arguments.get("api_key", ""), *secrets):
        if len(secret) >= 8:
            words = words.replace(secret, "[key]")
    return " ".join(words.split())[:400] or type(error).__name__
