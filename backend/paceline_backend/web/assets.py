"""Static files. Their address holds a digest of them all, so browsers may keep them for ever."""

import functools
import gzip
import hashlib
import mimetypes
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

import paceline_backend
from paceline_core.bundled import bundled

FRONTEND = bundled(paceline_backend, "frontend")
# Found without importing their packages: Plotly takes a second.
_PACKAGED = (
    ("plotly", "plotly/package_data/plotly.min.js"),
    ("fastapi-offline", "fastapi_offline/static/swagger-ui-bundle.js"),
    ("fastapi-offline", "fastapi_offline/static/swagger-ui.css"),
)

router = APIRouter(include_in_schema=False)


@functools.cache
def _files() -> dict[str, Path]:
    folder = FRONTEND / "static"
    own = {
        str(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.is_file()
    }
    packaged = (Path(str(distribution(name).locate_file(path))) for name, path in _PACKAGED)
    return own | {path.name: path for path in packaged}


@functools.cache
def _digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in _files().values())).hexdigest()[
        :10
    ]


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
