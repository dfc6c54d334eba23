import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hermes_lens.app.pipeline import AsyncOpenAI, OpenAI, Pipeline

TOOL_CALL = {"id": "c9", "type": "function", "function": {"name": "look", "arguments": "{}"}}


class Handler(BaseHTTPRequestHandler):
    """Numbers its answers. The model's name says how it should misbehave."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.paths.append(self.path)
        model, number = body["model"], len(self.server.bodies)
        if model == "refused" or (model == "busy" and number == 1):
            return self.send(400 if model == "refused" else 503, '{"error": {"message": "no"}}')
        message = {"role": "assistant", "content": json.dumps({"number": number})}
        ending = "length" if model == "long" else "stop"
        if body.get("tools"):
            message, ending = {"role": "assistant", "tool_calls": [TOOL_CALL]}, "tool_calls"
        head = {"id": "a", "created": 0, "model": model, "object": "chat.completion"}
        if not body.get("stream"):
            usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
            choices = [{"index": 0, "message": message, "finish_reason": ending}]
            return self.send(200, json.dumps(head | {"choices": choices, "usage": usage}))
        head["object"] = "chat.completion.chunk"
        events = [
            json.dumps(head | {"choices": [{"index": 0, "delta": message}]}),
            json.dumps(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": ending}]}),
            "[DONE]",
        ]
        if model == "cut":
            del events[1:]
        if model == "failing":
            events.insert(2, '{"error": {"message": "overloaded"}}')
        return self.send(200, "".join(f"data: {e}\n\n" for e in events), "text/event-stream")

    def send(self, status, text, kind="application/json"):
        data = gzip.compress(text.encode())
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.bodies, running.paths = [], []
        running.url = f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def connect(server):
    return lambda **options: OpenAI(
        base_url=server.url, api_key="key-one", pipeline=Pipeline(**options)
    )


@pytest.fixture
async def async_client(server):
    async with AsyncOpenAI(base_url=server.url, api_key="key-one") as client:
        yield client
