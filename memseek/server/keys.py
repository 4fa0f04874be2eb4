"""API keys. The database sees only their hashes."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from memseek.database.connections import call_once
from memseek.database.install import install_shared
from memseek.database.release import SHARED_SCHEMA

_ID_LENGTH = 16


def key_hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def create_key(
    url: str,
    workspace: str,
    read_only: bool = False,
    name: str = "",
    *,
    entities: Sequence[str] | None = None,
    expires_at: datetime | None = None,
) -> str:
    key = f"msk_{secrets.token_hex(24)}"
    _value(
        url,
        "_add_key",
        key[:_ID_LENGTH],
        key_hash(key),
        workspace,
        read_only,
        name,
        None if entities is None else list(entities),
        expires_at,
    )
    return key


def create_link(url: str, workspace: str) -> str:
    """The secret of a link that signs in to the explorer once."""
    secret = secrets.token_urlsafe(24)
    _value(url, "_add_link", key_hash(secret), workspace)
    return secret


def list_keys(url: str, workspace: str) -> list[dict[str, Any]]:
    return list(_value(url, "_list_keys", workspace))


def revoke_key(url: str, key_or_id: str) -> str:
    """Returns the workspace that the key opened."""
    return str(_value(url, "_revoke_key", key_or_id[:_ID_LENGTH]))


def key_workspace(url: str, key: str) -> str | None:
    """None for a key that is unknown, revoked or expired."""
    access = _value(url, "_key_access", key_hash(key))
    return str(access["workspace"]) if access else None


def _value(url: str, function: str, *arguments: Any) -> Any:
    install_shared(url)
    [(value,)] = call_once(url, SHARED_SCHEMA, function, *arguments)
    return value
