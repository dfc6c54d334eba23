"""A scripted OpenAI-compatible provider on loopback, which keeps and bills what it receives."""

import itertools
import json
import re
import threading
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted-large"
PRICES = {"prompt": "0.000003", "completion": "0.000015", "input_cache_read": "0.0000003"}
PER_MESSAGE = 4

_PIECE = re.compile(r"[\u3000-\uffff]| ?[^\W\d_]{1,9}|\d{1,3}| ?[^\w\s]{1,3}|_|\s+")
_SYSTEM_PARTS = re.compile(
    r"(?P<skills>## Skills.*?</available_skills>)"
    r"|(?P<memory>═{46}\n(?:MEMORY|USER PROFILE).*?(?=\n\nConversation started:|\Z))",
    re.DOTALL,
)


@dataclass
class Reply:
    """What the model does with one request. `tools` holds (name, arguments) pairs."""

    text: str = ""
    tools: list = field(default_factory=list)
    status: int = 200
    delay: float = 0
    finish: str = "stop"


def use(tool, /, **arguments):
    return Reply(tools=[(tool, arguments)])


@dataclass
class Request:
    body: dict
    kind: str  # main, review, title or compression
    parts: Counter  # the prompt's tokens by (category, subject)
    cached: int = 0
    output: int = 0
    status: int = 200

    @property
    def prompt(self):
        return self.parts.total()

    @property
    def tokens(self):
        return self.prompt + self.output if self.status == 200 else 0

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools") or []]

    @property
    def text(self):
        return "\n".join(map(_text, self.body["messages"]))


class Provider(ThreadingHTTPServer):
    """Main-loop requests take the next reply of `script`; with none left the answer is "Done."."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.replies = [], deque()
        self.count = lambda text: len(_PIECE.findall(text))  # a test may set a real tokenizer
        self.closing, self.lock = threading.Event(), threading.Lock()
        self.sent, self.ids = [], itertools.count(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        """Each is a text, a `Reply`, or a function from the `Request` to one of those."""
        self.replies.extend(replies)

    def of_kind(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def answer(self, body):
        with self.lock:
            pieces = [(key, text, self.count(text) + extra) for key, text, extra in _pieces(body)]
            request = Request(body, _kind(body), Counter())
            for key, _, tokens in pieces:
                request.parts[key] += tokens
            request.cached = max((_shared(pieces, old) for old in self.sent), default=0)
            self.sent.append(pieces)
            self.requests.append(request)
            reply = self.replies.popleft() if request.kind == "main" and self.replies else "Done."
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        message = {"role": "assistant", "content": reply.text}
        if reply.tools:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"call_{next(self.ids)}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(reply.tools)
            ]
        request.status, request.output = reply.status, self.count(_text(message))
        self.closing.wait(reply.delay)
        return request, message, "tool_calls" if reply.tools else reply.finish


def _text(message):
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    calls = (call["function"] for call in message.get("tool_calls") or [])
    return content + "".join(call["name"] + call["arguments"] for call in calls)


def _kind(body):
    users = [_text(message) for message in body["messages"] if message["role"] == "user"]
    if users and users[-1].startswith("Review the conversation above"):
        return "review"
    opening = "" if body.get("tools") else _text(body["messages"][0])[:300].lower()
    if "descriptive title" in opening or "you name chat sessions" in opening:
        return "title"
    return "compression" if "summarization agent" in opening else "main"


def _pieces(body):
    """((category, subject), text, extra tokens) in the order in which a cache sees them."""
    for tool in body.get("tools") or []:
        server = re.match(r"mcp_+([a-z]+)_", tool["function"]["name"])
        key = ("mcp_schemas", server[1]) if server else ("tool_schemas", "")
        yield key, json.dumps(tool, separators=(",", ":"), ensure_ascii=False), 0
    asked = {}
    for message in body["messages"]:
        asked |= {c["id"]: c["function"]["name"] for c in message.get("tool_calls") or []}
        text, key = _text(message), ("history", "")
        if message["role"] in ("system", "developer"):
            yield from (((m.lastgroup, ""), m[0], 0) for m in _SYSTEM_PARTS.finditer(text))
            text, key = _SYSTEM_PARTS.sub("", text), ("system_prompt", "")
        elif message["role"] == "tool":
            name = asked.get(message["tool_call_id"], "")
            key = ("skills", "") if name == "skill_view" else ("tool_results", name)
        yield key, text, PER_MESSAGE


def _shared(new, old):
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(new, old, strict=False))
    return sum(piece[2] for piece, _ in same)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, content, kind="application/json"):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(ConnectionError):  # Hermes may have been stopped while it waited
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def do_GET(self):
        if self.path != "/v1/models":
            return self.send(404, {})
        model = {"id": MODEL, "context_length": 400_000, "pricing": PRICES}
        return self.send(200, {"object": "list", "data": [model]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.send(404, {})
        request, message, finish = self.server.answer(body)
        if request.status != 200:
            return self.send(request.status, {"error": {"message": message["content"]}})
        usage = {
            "prompt_tokens": request.prompt,
            "completion_tokens": request.output,
            "total_tokens": request.tokens,
            "prompt_tokens_details": {"cached_tokens": request.cached},
        }
        head = {"id": "scripted", "created": 0, "model": body["model"]}
        choice = {"index": 0, "finish_reason": finish}
        if not body.get("stream"):
            choices = [choice | {"message": message}]
            return self.send(200, head | {"choices": choices, "usage": usage})
        chunks = ({"choices": [choice | {"delta": message}]}, {"choices": [], "usage": usage})
        events = [*(json.dumps(head | chunk) for chunk in chunks), "[DONE]"]
        return self.send(200, "".join(f"data: {e}\n\n" for e in events), "text/event-stream")
