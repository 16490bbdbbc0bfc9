import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paceline_core import limits
from paceline_core.importers.source import TOO_LARGE

_TOO_LARGE = (
    f"The request is past the limit of {limits.REQUEST_BYTES // 2**20} MB. Send it in parts."
)
_IMPORT = re.compile(r"/api/projects/[^/]+/imports")
_HEADERS = {
    # Plotly positions its charts with inline styles; scripts have no such exception.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "object-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class RequestLimitsMiddleware:
    """Refuses a body that is too large, and adds the security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit, refusal = limits.REQUEST_BYTES, _TOO_LARGE
        if _IMPORT.fullmatch(scope["path"]):
            limit, refusal = limits.IMPORT_BYTES, f"The file is {TOO_LARGE}"
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, refusal)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        too_large = int(Headers(scope=scope).get("content-length", 0)) > limit
        app = JSONResponse({"detail": refusal}, 413) if too_large else self._app
        await app(scope, counting, with_headers)
