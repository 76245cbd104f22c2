"""Files as replies."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from homolog.io.files import File, write_zip

BINARY = "application/octet-stream"
CHUNK_BYTES = 2**20


class StoredResponse(FileResponse):
    """Starlette would refuse a bad Range header in plain text. Raising gives it the shape of every other failure."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_success(message: Message) -> None:
            if message.get("status", HTTPStatus.OK) >= HTTPStatus.BAD_REQUEST:
                size = {name: value for name, value in Headers(scope=message).items() if name == "content-range"}
                raise HTTPException(message["status"], "The file has no such range", size)
            await send(message)

        await super().__call__(scope, receive, send_success)


def binary(media_type: str) -> dict[str, Any]:
    """How OpenAPI describes a route that returns a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def attachment(name: str) -> dict[str, str]:
    """Browsers read `filename*`. curl reads only `filename`, and takes its bytes as they are."""
    plain = "".join(c if c.isprintable() and c not in '"\\' else "_" for c in name).encode().decode("latin-1")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"}


async def zipped(files: Iterable[File]) -> AsyncIterator[bytes]:
    """A large batch takes minutes to pack, so it is sent as it is written. A failure breaks off the reply."""
    reader, writer = os.pipe()

    def pack() -> None:
        with os.fdopen(writer, "wb") as stream:
            write_zip(stream, files)

    pool = ThreadPoolExecutor(2)
    try:
        packing = pool.submit(pack)
        while chunk := await asyncio.wrap_future(pool.submit(os.read, reader, CHUNK_BYTES)):
            yield chunk
        await asyncio.wrap_future(packing)
    finally:
        pool.submit(os.close, reader)  # if the client left, this ends `pack` with a broken pipe
        pool.shutdown(wait=False)
