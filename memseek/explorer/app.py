"""The explorer's routes, and what every request passes through: the session, and the browser's defences."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from memseek.errors import MemseekError
from memseek.explorer.addresses import ROOT
from memseek.explorer.views import decisions, graph, memory, operations, records, search, signing_in
from memseek.explorer.visit import Visit
from memseek.server.requests import read_body
from memseek.settings import Settings

View = Callable[[Visit], Awaitable[Response]]

_GET, _POST, _BOTH = ["GET"], ["POST"], ["GET", "POST"]
_VIEWS: list[tuple[str, View, list[str]]] = [
    ("/", memory.home, _GET),
    ("/sign-in", signing_in.sign_in, _BOTH),
    ("/sign-out", signing_in.sign_out, _POST),
    ("/entities", memory.entities, _GET),
    ("/memory", memory.collections, _GET),
    ("/erase", decisions.erase_entity, _BOTH),
    ("/search", search.search, _GET),
    ("/brief", search.brief, _GET),
    ("/page", records.page, _GET),
    ("/records/{id}", records.record, _GET),
    ("/records/{id}/changes", records.changes, _GET),
    ("/records/{id}/correct", decisions.correct, _BOTH),
    ("/records/{id}/forget", decisions.forget, _BOTH),
    ("/records/{id}/erase", decisions.erase_record, _BOTH),
    ("/drafts", decisions.drafts, _BOTH),
    ("/graph", graph.graph, _GET),
    ("/graph/loose-ends", graph.loose_ends, _GET),
    ("/operations", operations.operations, _BOTH),
    ("/runs/{id}", operations.run, _GET),
]
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # Addresses hold names and queries, and pages hold what may be erased.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STRANGERS_BODY_BYTES = 16_384
_MOST_FIELDS = 1000


def add_explorer(app: Starlette, settings: Settings) -> None:
    """`app` is the server's, whose gate the explorer shares."""
    routes = [
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(Route(path, _endpoint(view, settings), methods=methods) for path, view, methods in _VIEWS),
        Route("/{rest:path}", _endpoint(_missing, settings)),
    ]
    app.router.routes.append(Mount(ROOT, routes=routes))
    for path in ("/", ROOT):
        app.add_route(path, lambda request: RedirectResponse(f"{ROOT}/"))


def _endpoint(view: View, settings: Settings) -> Callable[[Request], Awaitable[Response]]:
    async def respond(visit: Visit) -> Response:
        if visit.is_post and not _is_from_here(visit.request):
            raise MemseekError("forbidden", "this form was sent from another site, so nothing was done", 403)
        await visit.resume()
        if not visit.access and view is not signing_in.sign_in:
            return signing_in.ask_for_key(visit)
        if visit.is_post:
            body = await read_body(
                visit.request, settings.max_body_bytes if visit.access else _STRANGERS_BODY_BYTES
            )
            visit.form = _fields(body)
        return await view(visit)

    async def serve(request: Request) -> Response:
        visit = Visit(request)
        try:
            response = await respond(visit)
        except MemseekError as error:
            response = await visit.show("refusal", status=error.status_code, error=error)
        response.headers.update(_HEADERS)
        return response

    return serve


def _is_from_here(request: Request) -> bool:
    """SameSite would let a page on another port of this host through. Browsers send the first header only to
    HTTPS and to localhost, and the second with every POST.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")


def _fields(body: bytearray) -> dict[str, str]:
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise MemseekError("request_schema", "the form could not be read") from None
    # Browsers send every line break as CRLF.
    return {name: value.replace("\r\n", "\n") for name, value in fields}


async def _missing(visit: Visit) -> Response:
    raise MemseekError("not_found", "the explorer has no such page", 404)
