import json
import sys

import openai
import pytest

from hermes_lens.app.pipeline import OpenAI, completion

from .conftest import TOOL_CALL
from .test_client import ASK

# httpx or httpx2, whichever this SDK is built on
http = sys.modules[openai.DefaultHttpxClient.__base__.__module__.partition(".")[0]]


def choice(ending="stop", index=0, **message):
    return {"index": index, "message": {"role": "assistant", **message}, "finish_reason": ending}


def answer(*choices, **more):
    return {"id": "a", "choices": list(choices), **more}


EMPTY = {
    "no choices": answer(),
    "null choices": {"choices": None},
    "null": answer(choice(content=None)),
    "nothing": answer(choice(content="")),
    "blank": answer(choice(content=" \n\t")),
    "blank parts": answer(choice(content=[{"type": "text", "text": " "}])),
    "no message": answer({"index": 0, "finish_reason": "stop"}),
    "reasoning alone": answer(choice(content="", reasoning_content="Let me think.")),
    "a refusal": answer(choice(content=None, refusal="I cannot.")),
    "no calls": answer(choice("tool_calls", content=None, tool_calls=[])),
    "a nameless call": answer(choice("tool_calls", tool_calls=[{"id": "c", "function": {}}])),
    "filtered": answer(choice("content_filter", content="")),
    "cut off": answer(choice("length", content="")),
    "one of two": answer(choice(content="Yes."), choice(index=1, content="")),
    "an error": {"error": {"message": "Overloaded."}},
    "a choice's error": answer(choice(content="Ye") | {"error": {"code": 502}}),
    "a list": [],
    "a null body": None,
}
WHOLE = {
    "text": answer(choice(content="0")),
    "parts": answer(choice(content=[{"type": "text", "text": "Yes."}])),
    "a call": answer(choice("tool_calls", content=None, tool_calls=[TOOL_CALL])),
    "a custom call": answer(choice("tool_calls", tool_calls=[{"custom": {"name": "sql"}}])),
    "an old call": answer(choice("function_call", function_call={"name": "look"})),
    "speech": answer(choice(content=None, audio={"id": "a", "data": "AAAA"})),
}


class Provider:
    def __init__(self, body, stream):
        self.body, self.stream, self.calls = body, stream, 0
        transport = http.MockTransport(self.respond)
        self.client = OpenAI(
            api_key="key",
            base_url="http://127.0.0.1/v1",
            http_client=http.Client(transport=transport),
        )

    def respond(self, request):
        self.calls += 1
        text = json.dumps(self.body)
        if self.stream:
            text = text.replace('"message": {', '"delta": {')
            text = f"data: {text}\n\ndata: [DONE]\n\n"
        return http.Response(200, content=iter([text.encode()]))

    def ask(self):
        create = self.client.chat.completions.with_streaming_response.create
        with create(**ASK, stream=self.stream) as response:
            return response.read()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", [*EMPTY, *WHOLE])
def test_only_an_answer_that_says_something_is_served_again(kind, stream):
    provider = Provider((EMPTY | WHOLE)[kind], stream)
    assert provider.ask().strip() == provider.ask().strip()
    assert provider.calls == (2 if kind in EMPTY else 1)
    assert provider.client.savings.faults == 0


@pytest.mark.parametrize("stream", [False, True])
def test_an_empty_answer_that_is_on_disk_already_is_replaced(stream, monkeypatch):
    provider = Provider(EMPTY["blank"], stream)
    with monkeypatch.context() as older_release:
        older_release.setattr(completion, "whole_answer", lambda *_: [{}])
        provider.ask(), provider.ask()
    assert provider.calls == 1
    provider.body = answer(choice(content="Yes."))
    assert b"Yes." in provider.ask() and b"Yes." in provider.ask()
    assert provider.calls == 2
