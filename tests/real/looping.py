"""A provider on loopback whose model never stops reading, in each of Hermes's API modes.

It bills every call alike, and notes any request that a real provider would refuse.
"""

import json
import time
from itertools import pairwise

from .provider import Provider, _Handler

PROMPT, OUTPUT = 9_990, 10
USD = PROMPT * 3e-6 + OUTPUT * 15e-6
MODES = ("chat_completions", "anthropic_messages", "codex_responses")
ANSWER = "All done."


class Looping(Provider):
    """A turn that asks it to `rest` gets a plain answer, and so does its `longest` call."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Wires
        self.calls, self.faults, self.longest, self.delay = [], [], 40, 0
        self.repeats = False  # it makes the very same tool call each time

    def next_step(self, body):
        """The arguments of a `read_file`, or None to answer."""
        entries = body.get("messages") or body["input"]
        if not body.get("tools"):  # a title
            return None
        asked, answered = [], []
        for entry in entries:
            blocks = entry["content"] if isinstance(entry.get("content"), list) else []
            for part in (entry, *blocks, *(entry.get("tool_calls") or ())):
                if part.get("type") in ("function", "tool_use", "function_call"):
                    asked.append(part.get("call_id") or part["id"])
                elif (
                    id := part.get("tool_call_id") or part.get("tool_use_id") or part.get("call_id")
                ):
                    answered.append(id)
        roles = [entry.get("role") for entry in entries]
        if asked != answered or any(a == b == "user" for a, b in pairwise(roles)):
            self.faults.append(entries)
        with self.lock:
            self.calls.append(body)
        time.sleep(self.delay)
        if "Now rest." in json.dumps(entries[-1]) or len(asked) + 1 >= self.longest:
            return None
        return {"path": "notes.txt", "offset": 1 if self.repeats else len(asked) + 1, "limit": 1}


class _Wires(_Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wires = {"completions": _chat, "messages": _messages, "responses": _responses}
        if not (wire := wires.get(self.path.partition("?")[0].rpartition("/")[2])):
            return self.send(404, {})
        step, id = self.server.next_step(body), f"call_{next(self.server.ids)}"
        whole, events = wire(body["model"], id, step and json.dumps(step))
        if not body.get("stream"):
            return self.send(200, whole)
        lines = [
            f"{f'event: {event_type}' if (event_type := event.get('type')) else ':'}\n"
            f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        return self.send(
            200, "".join(lines) + ("data: [DONE]\n\n" if wire is _chat else ""), "text/event-stream"
        )


def _chat(model, id, arguments):
    message = {"role": "assistant", "content": "" if arguments else ANSWER}
    if arguments:
        function = {"name": "read_file", "arguments": arguments}
        message["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    usage = {"prompt_tokens": PROMPT, "completion_tokens": OUTPUT, "total_tokens": PROMPT + OUTPUT}
    head = {"id": id, "created": 0, "model": model}
    choice = {"index": 0, "finish_reason": "tool_calls" if arguments else "stop"}
    events = [
        head | {"choices": [choice | {"delta": message}]},
        head | {"choices": [], "usage": usage},
    ]
    return head | {"choices": [choice | {"message": message}], "usage": usage}, events


def _messages(model, id, arguments):
    if arguments:
        empty = {"type": "tool_use", "id": id, "name": "read_file", "input": {}}
        block = empty | {"input": json.loads(arguments)}
        delta = {"type": "input_json_delta", "partial_json": arguments}
    else:
        empty, block = {"type": "text", "text": ""}, {"type": "text", "text": ANSWER}
        delta = {"type": "text_delta", "text": ANSWER}
    usage = {"input_tokens": PROMPT, "output_tokens": OUTPUT}
    head = {"id": id, "type": "message", "role": "assistant", "model": model, "usage": usage}
    ending = {"stop_reason": "tool_use" if arguments else "end_turn"}
    return head | ending | {"content": [block]}, [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(model, id, arguments):
    if arguments:
        item = {"type": "function_call", "call_id": id, "name": "read_file", "arguments": arguments}
    else:
        text = {"type": "output_text", "text": ANSWER, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    item |= {"id": f"fc_{id}" if arguments else f"msg_{id}", "status": "completed"}
    usage = {"input_tokens": PROMPT, "output_tokens": OUTPUT, "total_tokens": PROMPT + OUTPUT}
    head = {"id": f"resp_{id}", "object": "response", "created_at": 0, "model": model}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
