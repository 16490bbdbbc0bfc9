from datetime import datetime

from fastapi import APIRouter
from sqlalchemy import select

from paceline_backend.access import tokens
from paceline_backend.db.models import Role, Token
from paceline_backend.schemas import Body, Page, View
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep
from paceline_backend.web.guards import ADMIN
from paceline_core.model.fields import Name

router = APIRouter(prefix="/api/tokens", tags=["tokens"], dependencies=[ADMIN])


class NewToken(Body):
    """A token to create."""

    name: Name
    role: Role = "write"


class TokenView(View):
    """A token, without its secret."""

    id: int
    name: str
    role: str
    created_at: datetime
    revoked_at: datetime | None


class CreatedToken(TokenView):
    """A new token, with its secret."""

    token: str


@router.post("", status_code=201)
def create_token(backend: BackendDep, body: NewToken) -> CreatedToken:
    """The token itself is in this reply and nowhere else."""
    with backend.db.write() as session:
        token, secret = tokens.create(session, body.name, body.role)
    return CreatedToken.of(token, token=secret)


@router.get("")
def list_tokens(backend: BackendDep, paging: PagingDep) -> Page[TokenView]:
    with backend.db.read() as session:
        return paging.page(session, select(Token), Token.id, TokenView.of)


@router.delete("/{id}")
def revoke_token(backend: BackendDep, id: Number) -> TokenView:
    with backend.db.write() as session:
        return TokenView.of(tokens.revoke(session, backend.settings, id))
