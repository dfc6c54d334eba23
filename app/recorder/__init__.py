"""Our Hermes plugin: the recorder, the guard and the dashboard. An install copies this folder.

It runs in Hermes's environment, so it imports only the standard library and its own files. For the
recorder, the agent's thread does no more than put references on a queue.

It leaves `pre_api_request` alone. Hermes would copy and encode each request for that hook, which
takes milliseconds, and then cut a long one short.
"""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .place import Place
from .writer import RecordedCall, Writer

_REVIEW_THREAD = "bg-review"
_REQUESTS_KEPT = 64  # a request that fails is never collected
_FRAMES_UP = 8


def register(ctx: Any) -> None:
    place = Place(Path(__file__).parent)
    if place.has("guard"):
        _register_guard(ctx, place)
    if place.has("recorder"):
        _register_recorder(ctx, place)


def _register_guard(ctx: Any, place: Place) -> None:
    from .command import LensCommand
    from .guard import Guard

    guard = Guard(place)
    command = LensCommand(guard)
    if hasattr(ctx, "register_middleware"):
        # No `pre_tool_call` here: newer Hermes blocks the tool if that hook is slow.
        ctx.register_middleware("llm_execution", guard.around_call)
    else:
        ctx.register_hook("post_api_request", guard.after_call)
        ctx.register_hook("pre_tool_call", guard.before_tool)
    ctx.register_hook("transform_llm_output", guard.with_warnings)
    ctx.register_hook("pre_gateway_dispatch", command.note_chat)
    ctx.register_command("lens", command, "This session's and today's cost; `resume` lifts a stop")


def _register_recorder(ctx: Any, place: Place) -> None:
    hooks = Hooks(Writer(place.plugin))
    ctx.register_hook("post_api_request", hooks.after_call)
    if hasattr(ctx, "register_middleware"):
        ctx.register_middleware("llm_execution", hooks.around_call)
    # An unknown hook would cost a warning at every start.
    if "post_auxiliary_call" in getattr(sys.modules[type(ctx).__module__], "VALID_HOOKS", ()):
        ctx.register_hook("post_auxiliary_call", hooks.after_side_call)


class Hooks:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._sent: dict[tuple[object, object], tuple[dict[str, Any], str]] = {}

    def around_call(self, request: Any, next_call: Callable[[Any], Any], **event: Any) -> Any:
        """Notes the whole request, and its thread: newer hooks run on a thread of their own."""
        with suppress(Exception):
            self._sent[_key(event)] = _as_sent(request)
            if len(self._sent) > _REQUESTS_KEPT:
                del self._sent[next(iter(self._sent))]
        return next_call(request)

    def after_call(self, **event: Any) -> None:
        with suppress(Exception):
            noted = self._sent.pop(_key(event), None)
            request, thread = noted or _as_sent(_callers_request())
            task = "background_review" if thread.startswith(_REVIEW_THREAD) else "main"
            self._record(event, "curator" if event.get("platform") == "curator" else task, request)

    def after_side_call(self, **event: Any) -> None:
        with suppress(Exception):
            self._record(event, event.get("aux_task") or "auxiliary", {})

    def _record(self, event: dict[str, Any], task: str, request: dict[str, Any]) -> None:
        if event.get("usage") and self._writer.place.is_current():
            names = (event.get(key) for key in ("session_id", "platform", "model", "provider"))
            about = (*(str(name or "") for name in names), str(task))
            self._writer.put(RecordedCall(time.time(), about, dict(event["usage"]), request))


def _key(event: dict[str, Any]) -> tuple[object, object]:
    return event.get("session_id"), event.get("api_request_id")


def _as_sent(request: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Hermes goes on adding to its lists, but leaves the messages in them alone."""
    lists = {key: list(value) for key, value in request.items() if isinstance(value, list)}
    return request | lists, threading.current_thread().name


def _callers_request() -> dict[str, Any]:
    """Releases without middleware call the hook from the loop that holds the request."""
    frame: Any = sys._getframe()
    for _ in range(_FRAMES_UP):
        if (frame := frame.f_back) is None:
            break
        if "api_kwargs" in frame.f_code.co_varnames + frame.f_code.co_cellvars:
            return dict(frame.f_locals["api_kwargs"])
    return {}
