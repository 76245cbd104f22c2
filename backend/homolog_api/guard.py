"""Who may call, and how much they may send. This is middleware so that it decides before a body is read."""

import hashlib
import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homolog.core.errors import HomologError, LimitError
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.problems import Refusal, problem_response
from homolog_api.settings import Settings, is_loopback
from homolog_worker.protocol import API_PREFIX

DEFAULT_PORTS = {"http": "80", "https": "443"}
OPEN_PATHS = (f"{API_PREFIX}/health", f"{API_PREFIX}/session")
WORKER_PREFIX = f"{API_PREFIX}/worker"
SMALL_BODY_BYTES = 2**20  # JSON, or the fields and boundaries of a form
PICKED_BODY_BYTES = 2**24  # a table, or pins and masks, which can list most of a mesh's vertices
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; connect-src 'self' blob:; img-src 'self' data: blob:; font-src 'self' data:; "
        "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_JOB_UPLOAD = re.compile(r"/jobs(/[^/]+/(scores|transfers|replace))?|/batches/check|/.+/rows/[^/]+/target")
_BATCH_UPLOAD = re.compile(r"/(batches|atlases|photo-sets)(/[^/]+/rows)?")
_PICKED = re.compile(r"/jobs/[^/]+/(rerun|pins|masks)|/atlases/[^/]+/covariates")
_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::(?P<port>\d+))?")


def session_key(token: str) -> str:
    """What a browser keeps in place of the token."""
    return hmac.new(token.encode(), b"session", hashlib.sha256).hexdigest()


def is_same_secret(given: str, expected: str | None) -> bool:
    return expected is not None and hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, so each port's service has its own name."""
    parts = _HOST.fullmatch(request.headers.get("host", ""))
    return f"homolog_session_{parts['port']}" if parts and parts["port"] else "homolog_session"


def has_token(request: Request, token: str) -> bool:
    cookie = request.cookies.get(cookie_name(request), "")
    return is_same_secret(_bearer(request), token) or is_same_secret(cookie, session_key(token))


def _bearer(request: Request) -> str:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    return bearer if scheme.lower() == "bearer" else ""


def _is_same_origin(origin: str, host: str) -> bool:
    """A browser leaves out its scheme's usual port, and a proxy may add it."""
    scheme, _, address = origin.lower().partition("://")
    usual = f":{DEFAULT_PORTS.get(scheme)}"
    return scheme in DEFAULT_PORTS and address.removesuffix(usual) == host.lower().removesuffix(usual)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "private, no-cache")
            await send(message)

        request = Request(scope)
        try:
            self._check_access(request)
            receive = self._within_limit(request, receive)
        except HomologError as refusal:
            return await problem_response(refusal)(scope, receive, send_secured)
        await self._app(scope, receive, send_secured)

    def _check_access(self, request: Request) -> None:
        path, token = request.scope["path"], self._settings.token
        if path.startswith(WORKER_PREFIX):
            if not is_same_secret(_bearer(request), self._settings.worker_token):
                raise Refusal("unauthorized", "The worker token is wrong. Use the API's HOMOLOG_WORKER_TOKEN.")
            return

        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        if origin is not None and not _is_same_origin(origin, host):
            advice = "Open the page at this address. A proxy must pass on the Host header, with its port."
            raise Refusal("forbidden", f"Requests from another site are refused. {advice}")
        if token is None:
            # Another site can point its own name at this machine, and then passes for the same origin.
            parts = _HOST.fullmatch(host)
            if not parts or not is_loopback(parts["v6"] or parts["name"]):
                raise Refusal("forbidden", "Use localhost, or set HOMOLOG_TOKEN to serve under another name.")
        elif path.startswith(API_PREFIX) and path not in OPEN_PATHS and not has_token(request, token):
            raise Refusal("unauthorized", "This service needs its access token. Ask whoever runs it.")

    def _within_limit(self, request: Request, receive: Receive) -> Receive:
        path = request.scope["path"]
        if path.startswith(WORKER_PREFIX):
            return receive
        route = path.removeprefix(API_PREFIX) if request.method in ("POST", "PUT") else ""
        is_upload = True
        if _BATCH_UPLOAD.fullmatch(route):
            limit, what = self._settings.batch_bytes, "a batch, an atlas or a photo set"
        elif _JOB_UPLOAD.fullmatch(route):
            limit = 2 * self._settings.upload_bytes + SMALL_BODY_BYTES
            what = f"a job, with {self._settings.upload_bytes:,} for each file"
        else:
            limit = PICKED_BODY_BYTES if _PICKED.fullmatch(route) else SMALL_BODY_BYTES
            what, is_upload = "this kind of request", False

        def check(size: int) -> None:
            if size > limit:
                raise LimitError(f"The upload is over the limit of {limit:,} bytes for {what}. Send less.")

        declared = int(request.headers.get("content-length", 0))
        check(declared)
        if is_upload:
            dispatcher: Dispatcher = request.state.dispatcher
            dispatcher.check_room(1)
            dispatcher.blobs.check_room(2 * declared)  # a form is spooled whole before its files are stored
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return receive_counted
