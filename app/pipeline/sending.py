"""The HTTP client that the SDK is given: the real one, with the pipeline around its `send`.

There, `create`, `parse`, `stream` and the raw responses all look alike, the caller's objects are
out of reach, and retries and errors stay the SDK's. A transport would be too low: a proxy
replaces it, and that of the user's own client cannot be reached.
"""

import sys
from collections.abc import AsyncIterator, Iterator
from datetime import timedelta
from typing import Any, Protocol, TypeAlias

from anyio.to_thread import run_sync

from .completion import Exchange, Pipeline

# The SDK works with httpx and with httpx2, whose types are alike but distinct.
HttpClient: TypeAlias = Any
Request: TypeAlias = Any
Response: TypeAlias = Any


class Owner(Protocol):
    pipeline: Pipeline


class Sender:
    """Passes for the client that it wraps. That one may be shared, so it is never altered."""

    def __init__(self, wrapped: HttpClient, owner: Owner) -> None:
        self.wrapped, self.owner = wrapped, owner

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.wrapped)  # the SDK asks `isinstance` which HTTP library it was given

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)

    def begin(self, request: Request, auth: object) -> Exchange:
        identity = getattr(self.owner, "workload_identity", None)
        late_credentials = auth or self.wrapped.auth or identity
        exchange = Exchange(self.owner.pipeline)
        exchange.prepare(str(request.url), request.headers, request.content, not late_credentials)
        return exchange


class SyncSender(Sender):
    def send(self, request: Request, **options: Any) -> Response:
        if not _is_chat(request):
            return self.wrapped.send(request, **options)
        exchange = self.begin(request, options.get("auth"))
        response = _cached(request, exchange) or self.wrapped.send(
            _shortened(request, exchange), **options
        )
        if _settle(response, exchange):
            chunks = response.iter_bytes

            def watched(*args: Any, **kwargs: Any) -> Iterator[bytes]:
                for chunk in chunks(*args, **kwargs):
                    if exchange.collect(chunk):
                        exchange.keep()
                    yield chunk

            response.iter_bytes = watched
        return response


class AsyncSender(Sender):
    async def send(self, request: Request, **options: Any) -> Response:
        if not _is_chat(request):
            return await self.wrapped.send(request, **options)
        exchange = await run_sync(self.begin, request, options.get("auth"))
        response = _cached(request, exchange) or await self.wrapped.send(
            _shortened(request, exchange), **options
        )
        if await run_sync(_settle, response, exchange):
            chunks = response.aiter_bytes

            async def watched(*args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
                async for chunk in chunks(*args, **kwargs):
                    if exchange.collect(chunk):
                        await run_sync(exchange.keep)
                    yield chunk

            response.aiter_bytes = watched
        return response


def _is_chat(request: Request) -> bool:
    signed = "x-amz-date" in request.headers  # the signature covers the body
    return (
        request.method == "POST" and request.url.path.endswith("/chat/completions") and not signed
    )


def _cached(request: Request, exchange: Exchange) -> Response | None:
    if not exchange.hit:
        return None
    http = sys.modules[type(request).__module__.partition(".")[0]]
    kind = "text/event-stream" if exchange.streamed else "application/json"
    headers = {"content-type": kind, "x-hermes-lens-cache": "hit"}
    response = http.Response(200, headers=headers, content=exchange.hit, request=request)
    response.elapsed = timedelta()
    return response


def _shortened(request: Request, exchange: Exchange) -> Request:
    if not exchange.shorter:
        return request
    headers = request.headers.copy()
    headers["content-length"] = str(len(exchange.shorter))
    return type(request)(
        "POST",
        request.url,
        headers=headers,
        content=exchange.shorter,
        extensions=request.extensions,
    )


def _settle(response: Response, exchange: Exchange) -> bool:
    """Count a good answer and cache it. True if its body is still to come, and is wanted."""
    if response.status_code != 200:
        return False
    exchange.answered()
    if exchange.key and response.is_closed:
        exchange.collect(response.content)
        exchange.keep()
    return bool(exchange.key) and not response.is_closed
