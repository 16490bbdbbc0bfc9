"""The API's documentation: its OpenAPI document, and Swagger UI to read it with."""

from typing import Any

from fastapi import APIRouter, Request, Response

from paceline_backend.web.templates import render

router = APIRouter()


@router.get("/openapi.json")
def openapi(request: Request) -> dict[str, Any]:
    return dict(request.app.openapi())


@router.get("/docs")
def reference_page(request: Request) -> Response:
    return render(request, "reference.html", {})
