"""Static files. Their address holds a digest of them all, so browsers may keep them for ever."""

import functools
import gzip
import hashlib
import mimetypes
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

import paceline_backend
from paceline_core.bundled import bundled, installed_file, plotly_script

FRONTEND = bundled(paceline_backend, "frontend")
_SWAGGER_UI = [f"fastapi_offline/static/swagger-ui{end}" for end in ("-bundle.js", ".css")]

router = APIRouter(include_in_schema=False)


@functools.cache
def _files() -> dict[str, Path]:
    folder = FRONTEND / "static"
    own = {str(p.relative_to(folder)): p for p in sorted(folder.rglob("*")) if p.is_file()}
    others = [plotly_script(), *(installed_file("fastapi-offline", path) for path in _SWAGGER_UI)]
    return own | {path.name: path for path in others}


@functools.cache
def _digest() -> str:
    everything = b"".join(path.read_bytes() for path in _files().values())
    return hashlib.sha256(everything).hexdigest()[:10]


@functools.cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_files()[name].read_bytes(), 6)


def asset_url(name: str) -> str:
    return f"/static/{_digest()}/{name}"


@router.get("/static/{digest}/{name:path}")
def asset(request: Request, digest: str, name: str) -> Response:
    if name not in _files():
        raise HTTPException(404, "There is no such file.")
    headers = {"Vary": "Accept-Encoding"}
    if digest == _digest():
        headers["Cache-Control"] = "public, max-age=31536000, immutable"
    kind = mimetypes.guess_type(name)[0]
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_compressed(name), 200, headers | {"Content-Encoding": "gzip"}, kind)
    return Response(_files()[name].read_bytes(), 200, headers, kind)
