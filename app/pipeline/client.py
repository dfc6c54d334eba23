"""The SDK's clients, which get the pipeline through their `http_client` argument."""

import asyncio
from contextlib import suppress
from typing import Any, ClassVar, Self

import openai

from ...data.pipeline_savings import Savings
from .completion import Pipeline
from .sending import AsyncSender, HttpClient, Sender, SyncSender


# The SDK closes an HTTP client of its own making once that is dropped, and so do these.
class _OwnClient(openai.DefaultHttpxClient):
    def __del__(self) -> None:
        with suppress(Exception):
            self.close()


class _OwnAsyncClient(openai.DefaultAsyncHttpxClient):
    def __del__(self) -> None:
        with suppress(Exception):  # no loop may be running
            if not self.is_closed:
                asyncio.get_running_loop().create_task(self.aclose())


class _Piped:
    _sender_type: ClassVar[type[Sender]]
    _own_client_type: ClassVar[type]

    def __init__(
        self, *, pipeline: Pipeline | None = None, http_client: HttpClient = None, **options: Any
    ) -> None:
        self.pipeline = pipeline or Pipeline()
        if isinstance(http_client, Sender):  # a copy is handed its original's
            http_client = http_client.wrapped
        options["http_client"] = self._sender_type(http_client or self._own_client_type(), self)
        super().__init__(**options)

    @property
    def savings(self) -> Savings:
        return self.pipeline.savings

    def copy(self, **options: Any) -> Self:
        copied: Self = super().copy(**options)  # type: ignore[misc]
        copied.pipeline = self.pipeline
        return copied

    with_options = copy


class OpenAI(_Piped, openai.OpenAI):
    _sender_type, _own_client_type = SyncSender, _OwnClient


class AsyncOpenAI(_Piped, openai.AsyncOpenAI):
    _sender_type, _own_client_type = AsyncSender, _OwnAsyncClient
