"""Operations as requests to a Memseek server."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx

from memseek.errors import MemseekError
from memseek.sdk import exact_json
from memseek.sdk.operation import Json, Operation

WORKSPACE_HEADER = "Memseek-Workspace"
ENTITIES_HEADER = "Memseek-Entities"
HttpClient = httpx.AsyncClient | httpx.Client

_CLIENT_OPTIONS: dict[str, Any] = {
    # The server ends slow requests itself; an answer may wait minutes for a model.
    "timeout": httpx.Timeout(300, connect=10),
    # Shorter than uvicorn's five seconds, so that no request meets a connection as it is being closed.
    "limits": httpx.Limits(max_connections=100, keepalive_expiry=4),
}


class HttpTransport:
    """A `client` of the caller's own is used as it is, and left open."""

    def __init__(
        self,
        url: str,
        api_key: str | None,
        *,
        workspace: str,
        entities: Sequence[str] | None,
        client: HttpClient | None,
        blocking: bool,
    ) -> None:
        key = (api_key or "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise MemseekError(
                "unauthorized", "an http(s):// URL needs an api_key from `memseek key create`", 401
            )
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        # The key chooses the workspace. One that the caller names must be the same.
        if workspace != "main":
            self._headers[WORKSPACE_HEADER] = quote(workspace)
        if entities is not None:
            self._headers[ENTITIES_HEADER] = ",".join(map(quote, entities))
        self._owns_client = client is None
        self._client = client or (httpx.Client if blocking else httpx.AsyncClient)(**_CLIENT_OPTIONS)

    async def call(self, operation: Operation, arguments: Json) -> Json:
        try:
            request, client = self._request(operation, arguments), self._client
            response = (
                client.send(request) if isinstance(client, httpx.Client) else await client.send(request)
            )
        except httpx.InvalidURL as error:
            raise MemseekError("request_schema", f"the request has no valid URL: {error}") from error
        except httpx.RequestError as error:
            detail = f"no answer from {request.url.netloc.decode()}: {str(error) or type(error).__name__}"
            raise MemseekError("server_unavailable", detail, 503) from error
        return _result(response)

    async def close(self) -> None:
        if not self._owns_client:
            return
        if isinstance(self._client, httpx.Client):
            self._client.close()
        else:
            await self._client.aclose()

    def _request(self, operation: Operation, arguments: Json) -> httpx.Request:
        fields = dict(arguments)
        path = operation.path.format_map(
            {name: quote(fields.pop(name), safe="@") for name in operation.path_fields}
        )
        if operation.rest:
            fields = fields.get(operation.rest, {})
        carried: Json = {"content": exact_json.write(fields)}
        if operation.method == "GET":
            carried = {"params": {name: _query_text(value) for name, value in fields.items()}}
        return self._client.build_request(
            operation.method, self._url + path, headers=self._headers, **carried
        )


def _query_text(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _result(response: httpx.Response) -> Json:
    try:
        body = exact_json.read_reply(response.text)
    except ValueError:
        body = None
    match body:
        case dict() if response.is_success:
            return body
        case {"error": str(code), "detail": str(detail)}:
            extra = {name: value for name, value in body.items() if name not in ("error", "detail")}
            raise MemseekError(code, detail, response.status_code, **extra)
    # A proxy's error page, or some other server at that address.
    detail = f"{response.url.netloc.decode()} answered {response.status_code}, not as Memseek does"
    status = response.status_code if response.is_error else 502
    raise MemseekError("unexpected_response", f"{detail}: {response.text[:200]!r}", status)
