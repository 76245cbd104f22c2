"""Every failure as one JSON shape, with a stable code, a sentence, and no traceback or server path."""

import errno
import json
import logging
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from homolog.core.errors import HomologError, LimitError
from homolog_api.settings import MAX_UPLOADED_FILES
from homolog_worker.protocol import Message, Problem

log = logging.getLogger(__name__)

STATUS_OF_CODE = {
    "invalid_request": 422,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "not_ready": 409,
    "last_of_row": 409,
    "wrong_version": 409,
    "superseded": 410,
    LimitError.code: 413,
    "queue_full": 429,
    "internal_error": 500,
    "time_limit": 500,
    "worker_lost": 500,
    "disk_full": 507,
}
NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class ErrorReply(Message):
    error: Problem


class Refusal(HomologError):
    """A failure of the service's own, with a code from the table above."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def disk_full() -> Refusal:
    return Refusal("disk_full", "The server's disk is full. Delete some jobs or free some space, then try again.")


def problem_response(error: Exception) -> Response:
    if isinstance(error, HTTPException) and isinstance(error.__cause__, HomologError | OSError):
        error = error.__cause__  # FastAPI wraps what goes wrong as a body is read
    refusal = _explain(error)
    if isinstance(error, HTTPException) and refusal.code == "invalid_request":
        return _response(error.status_code, refusal, error.headers)
    return _response(STATUS_OF_CODE.get(refusal.code, 422), refusal, None)


async def handle(request: Request, error: Exception) -> Response:
    return problem_response(error)


def _explain(error: Exception) -> HomologError:
    match error:
        case HomologError():
            return error
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
            return Refusal("invalid_request", f"The request is not valid. {' '.join(faults)}")
        case HTTPException(status_code=404):
            return Refusal("not_found", "There is nothing at this address.")
        case HTTPException(detail=detail) if detail.startswith("Too many files"):
            return LimitError(f"There are too many files; the limit is {MAX_UPLOADED_FILES:,} at a time. Send fewer.")
        case HTTPException():
            return Refusal("invalid_request", f"The request is not valid. {error.detail.rstrip('.')}.")
        case OSError() if error.errno in NO_ROOM:
            return disk_full()
    log.error("a request failed unexpectedly", exc_info=error)
    return Refusal("internal_error", "The server failed unexpectedly. Its log says why.")


def _response(status: int, error: HomologError, headers: Mapping[str, str] | None) -> Response:
    body = json.dumps({"error": {"code": error.code, "message": str(error)}})  # as ASCII: it may quote broken text
    challenge = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else {}
    return Response(body, status, {**(headers or {}), **challenge}, "application/json")
