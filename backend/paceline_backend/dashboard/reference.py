"""The API's documentation, drawn on the server so that it works offline."""

from typing import Any

from fastapi import APIRouter, Request, Response

from paceline_backend.web.templates import render

router = APIRouter()


@router.get("/openapi.json")
def openapi(request: Request) -> dict[str, Any]:
    return dict(request.app.openapi())


@router.get("/docs")
def reference_page(request: Request) -> Response:
    document = request.app.openapi()
    groups: dict[str, list[dict[str, Any]]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(
                operation | {"path": path, "method": method.upper()}
            )
    schemas = {
        name: s for name, s in document["components"]["schemas"].items() if "properties" in s
    }
    return render(request, "reference.html", {"groups": groups, "schemas": schemas})
