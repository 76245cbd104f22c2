"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response

from homolog_api.guard import cookie_name, has_token, is_same_secret, session_key
from homolog_api.problems import Refusal
from homolog_api.routes.requests import Service
from homolog_api.schemas import Credentials, Session

SESSION_SECONDS = 30 * 86_400

router = APIRouter(prefix="/session", tags=["service"])


@router.get("")
async def get_session(request: Request, service: Service) -> Session:
    token = service.settings.token
    return Session(needs_token=token is not None, is_signed_in=token is None or has_token(request, token))


@router.post("", status_code=204)
async def sign_in(credentials: Credentials, request: Request, response: Response, service: Service) -> None:
    """Exchange the token for a cookie, which a browser also sends with links, images and event streams."""
    token = service.settings.token
    if token is None:
        return
    if not is_same_secret(credentials.token.strip(), token):
        raise Refusal("unauthorized", "That is not this service's token. Check it and try again.")
    _set_cookie(request, response, session_key(token), SESSION_SECONDS)


@router.delete("", status_code=204)
async def sign_out(request: Request, response: Response) -> None:
    """Remove this browser's cookie."""
    _set_cookie(request, response, "", 0)


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(cookie_name(request), value, seconds, httponly=True, samesite="strict", secure=secure)
