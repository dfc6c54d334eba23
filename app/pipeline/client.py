"""The SDK's clients, with the pipeline where a finished request leaves them.

There, `create`, `parse`, `stream` and the raw responses all look alike, the caller's objects are
out of reach, and retries and errors stay the SDK's.
"""

import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self, TypeAlias

import openai
from anyio.to_thread import run_sync

from ...data.pipeline_savings import Savings
from .steps import Exchange, Pipeline

# The SDK works with httpx and with httpx2, whose types are alike but distinct.
Request: TypeAlias = Any
Response: TypeAlias = Any


class _Piped:
    _client: Any

    def __init__(self, *, pipeline: Pipeline | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.pipeline = pipeline or Pipeline()

    @property
    def savings(self) -> Savings:
        return self.pipeline.savings

    def copy(self, **options: Any) -> Self:
        copied: Self = super().copy(**options)  # type: ignore[misc]
        copied.pipeline = self.pipeline
        return copied

    with_options = copy

    def _begin(self, request: Request, auth: object) -> Exchange:
        late_credentials = auth or self._client.auth or getattr(self, "workload_identity", None)
        exchange = Exchange(self.pipeline)
        exchange.prepare(str(request.url), request.headers, request.content, not late_credentials)
        return exchange


class OpenAI(_Piped, openai.OpenAI):
    def _send_request(self, request: Request, **options: Any) -> Response:
        if not _is_chat(request):
            return super()._send_request(request, **options)
        exchange = self._begin(request, options.get("auth"))
        response: Response = _cached(request, exchange) or super()._send_request(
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


class AsyncOpenAI(_Piped, openai.AsyncOpenAI):
    async def _send_request(self, request: Request, **options: Any) -> Response:
        if not _is_chat(request):
            return await super()._send_request(request, **options)
        exchange = await run_sync(self._begin, request, options.get("auth"))
        response: Response = _cached(request, exchange) or await super()._send_request(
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
    return http.Response(200, headers=headers, content=exchange.hit, request=request)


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
