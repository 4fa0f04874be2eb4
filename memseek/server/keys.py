"""API keys. The database sees only their hashes."""

import hashlib
import secrets
from typing import Any

from memseek.database.connections import connect, explained_errors
from memseek.database.install import install_shared

ACCESS_QUERY = "select memseek._key_access(%s)"
_ID_LENGTH = 16


def key_hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def create_key(url: str, workspace: str, read_only: bool = False, name: str = "") -> str:
    key = f"msk_{secrets.token_hex(24)}"
    query = "select memseek._add_key(%s, %s, %s, %s, %s)"
    _value(url, query, key[:_ID_LENGTH], key_hash(key), workspace, read_only, name)
    return key


def list_keys(url: str, workspace: str) -> list[dict[str, Any]]:
    return list(_value(url, "select memseek._list_keys(%s)", workspace))


def revoke_key(url: str, key_or_id: str) -> str:
    """Returns the workspace that the key opened."""
    return str(_value(url, "select memseek._revoke_key(%s)", key_or_id[:_ID_LENGTH]))


def key_workspace(url: str, key: str) -> str | None:
    """None for a key that is unknown or revoked."""
    access = _value(url, ACCESS_QUERY, key_hash(key))
    return str(access["workspace"]) if access else None


def _value(url: str, query: str, *parameters: Any) -> Any:
    install_shared(url)
    with explained_errors(), connect(url) as connection:
        return connection.execute(query, parameters).fetchall()[0][0]
