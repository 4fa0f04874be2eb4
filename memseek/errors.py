"""The one error that users see, whichever interface they came through."""

from typing import Any


class MemseekError(Exception):
    """A refusal with a stable `code`, the HTTP status it maps to, and a sentence for people."""

    def __init__(self, code: str, detail: str, status_code: int = 422, **extra: Any) -> None:
        super().__init__(code, detail, status_code)
        self.code = code
        self.detail = detail
        self.status_code = status_code
        self.payload: dict[str, Any] = {"error": code, "detail": detail, **extra}

    def __str__(self) -> str:
        return self.detail
