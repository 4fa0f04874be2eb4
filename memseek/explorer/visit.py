"""One request to the explorer: who makes it, what it asks for, and the page that answers it."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memseek.errors import MemseekError
from memseek.explorer import display, fields, passages
from memseek.explorer.addresses import ROOT, address, address_of
from memseek.sdk import MemseekClient
from memseek.sdk.operation import Json
from memseek.server.gate import Gate

_TEMPLATES = Environment(
    loader=PackageLoader("memseek.explorer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(address=address, address_of=address_of)
_TEMPLATES.filters.update(
    {
        function.__name__: function
        for function in (
            *(display.number, display.counted, display.day, display.minute, display.ago, display.dollars),
            *(fields.written, fields.choices, fields.listed),
            *(passages.marked, passages.plain, passages.changed_from, passages.with_code),
        )
    }
)


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.gate: Gate = request.app.state.gate
        self.is_post = request.method == "POST"
        self.path = request.scope["path"].removeprefix(ROOT)
        self.query = {name: value for name, value in request.query_params.items() if value}
        self.form: dict[str, str] = {}
        # Whose memory the navigation leads to. A view of one record sets it.
        self.entity = self.query.get("entity")
        # Cookies are shared by all the ports of a host.
        self.cookie = f"memseek_{request.url.port or 'session'}"
        self.access: Json = {}

    async def resume(self) -> None:
        if token := self.request.cookies.get(self.cookie):
            self.access = await self.gate.session_access(token) or {}

    async def call(self, operation: str, /, **request: Any) -> Json:
        return await MemseekClient(self.gate.transport(self.access)).call(operation, **request)

    async def collections(self) -> dict[str, Json]:
        """The active version of each, or else its last."""
        listed = (await self.call("collections"))["collections"]
        return {spec["name"]: spec for spec in sorted(listed, key=lambda spec: spec["active"])}

    async def cards(self, ids: Iterable[str]) -> dict[str, Json]:
        """By id, in the order given. One that was erased, or that the key may not read, is missing."""
        return {card["id"]: card for card in (await self.call("cards", ids=list(ids)))["records"]}

    def number(self, name: str, default: int | None = None) -> Any:
        written = self.query.get(name)
        if written and not (written.isascii() and written.isdigit() and len(written) < 19):
            raise MemseekError("request_schema", f"{name}: must be a whole number, not {written[:80]!r}")
        return int(written) if written else default

    def as_of(self) -> datetime | None:
        """The end of the day that was asked for."""
        written = self.query.get("as_of")
        try:
            return datetime.combine(date.fromisoformat(written), time.max, UTC) if written else None
        except ValueError:
            raise MemseekError("request_schema", "as_of: must be a day, such as 2026-03-01") from None

    def here(self, **changes: Any) -> str:
        """This view's address, with some of its query changed."""
        return address(self.path, **(self.query | {"done": None} | changes))

    async def show(self, template: str, /, *, status: int = 200, **values: Any) -> Response:
        # On a thread, because the API's requests share this loop.
        page = await run_in_threadpool(_TEMPLATES.get_template(f"{template}.html").render, values, visit=self)
        return HTMLResponse(page, status)

    def go(self, path: str, /, **query: Any) -> Response:
        return RedirectResponse(address(path, **query), 303)
