"""Exchanging a key or a one-time link for a session."""

from starlette.responses import RedirectResponse, Response

from memseek.explorer.addresses import ROOT
from memseek.explorer.visit import Visit


def ask_for_key(visit: Visit) -> Response:
    return visit.go("/sign-in", next=None if visit.is_post or visit.path == "/" else visit.here())


async def sign_in(visit: Visit) -> Response:
    secret = visit.form.get("key", "").strip() if visit.is_post else visit.query.get("link", "")
    # A key never works in an address, where logs and histories would keep it.
    is_usable = visit.is_post or (visit.request.method == "GET" and not secret.startswith("msk_"))
    token = await visit.gate.open_session(secret) if secret and is_usable else None
    if not token:
        session, visit.access = visit.access, {}
        return await visit.show(
            "sign_in", status=401 if secret else 200, refused=bool(secret), session=session
        )
    await visit.gate.close_session(visit.request.cookies.get(visit.cookie, ""))
    wanted = visit.query.get("next", "")
    response = RedirectResponse(wanted if wanted.startswith(f"{ROOT}/") else f"{ROOT}/", 303)
    is_secure = visit.request.url.scheme == "https" or visit.request.headers.get("origin", "").startswith(
        "https:"
    )
    response.set_cookie(visit.cookie, token, path=ROOT, secure=is_secure, httponly=True, samesite="lax")
    return response


async def sign_out(visit: Visit) -> Response:
    await visit.gate.close_session(visit.request.cookies[visit.cookie])
    response = visit.go("/sign-in")
    response.delete_cookie(visit.cookie, path=ROOT)
    return response
