"""One conversation, stored, billed, compacted and reviewed as Hermes 0.19 would."""

import json
from collections import Counter
from datetime import datetime
from typing import Any, Self

from ..model import Usage, counters_of
from ..replay import categories
from .prompt import invocation, prompt_sections
from .provider import CACHE_SECONDS, CODE, MINI, OPUS, PROSE, DemoModel
from .store import COUNTER_COLUMNS, DemoStore, Record
from .tools import schema_chars, schemas, server_chars
from .truth import TrueCall

CONTEXT_LENGTH = 200_000
_COMPACT_AT = 0.75 * CONTEXT_LENGTH
_HEAD, _TAIL = 3, 20
_NUDGE, _REVIEWED = 10, 24
_BREAK = "\n\n"  # between the sections of the system prompt
_SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] What happened before this point:\n\n"


def _tokens(row: Record, skill_chars: int = 0) -> Counter[str]:
    """A message's tokens by category. `skill_chars` of a user's text are a skill's."""
    density = CODE if row["role"] == "tool" else PROSE
    tokens = 4 + len(row["content"]) // density + len(row.get("function", "")) // CODE
    if row["role"] == "tool":
        is_skill = row["tool_name"] == "skill_view"
        return Counter({categories.SKILLS if is_skill else categories.TOOL_RESULTS: tokens})
    skill = skill_chars // PROSE
    return Counter({categories.SKILLS: skill, categories.HISTORY: tokens - skill})


def _fixed_tokens(sections: list[tuple[str, str]], toolsets: tuple[str, ...]) -> Counter[str]:
    """By category, what every call begins with: the tool schemas and the system prompt."""
    servers = server_chars(toolsets)
    chars = Counter({categories.TOOL_SCHEMAS: schema_chars(toolsets) - servers})
    chars[categories.MCP_SCHEMAS] = servers
    for category, text in sections:
        chars[category] += len(text)
    chars[categories.SYSTEM_PROMPT] += len(_BREAK) * (len(sections) - 1)
    tokens = Counter({category: count // PROSE for category, count in chars.items()})
    tokens[categories.SYSTEM_PROMPT] += 4 + chars.total() // PROSE - tokens.total()
    return tokens


class DemoSession:
    def __init__(
        self,
        store: DemoStore,
        at: float,
        title: str | None,
        *,
        source: str = "cli",
        model: DemoModel = OPUS,
        folder: str | None = None,
        toolsets: tuple[str, ...] | None = None,
        **columns: str,
    ) -> None:
        toolsets = toolsets or store.setup.toolsets
        self.store, self.at, self.model, self.toolsets = store, at, model, toolsets
        sections = prompt_sections(at, model, source, folder, toolsets)
        prompt = _BREAK.join(text for _, text in sections)
        self.id = columns.get("id") or f"{datetime.fromtimestamp(at):%Y%m%d_%H%M%S}_{store.hex(6)}"
        self.row: Record = {
            **dict.fromkeys(("message_count", "tool_call_count", *COUNTER_COLUMNS), 0),
            **{"id": self.id, "source": source, "title": title, "model": model.name},
            **{"started_at": at, "system_prompt": prompt, "cwd": folder, "git_repo_root": folder},
            **columns,
        }
        store.sessions.append(self.row)
        self.fixed = _fixed_tokens(sections, toolsets)
        self.carried = self.fixed.copy()  # the next call's prompt
        self.context: list[tuple[Record, Counter[str]]] = []
        self.usage: dict[tuple[DemoModel, str], Record] = {}
        self.cached, self.cached_at = 0, at
        self.calls = self.turns = self.turn_calls = self.unreviewed_calls = 0

    def wait(self, seconds: float) -> Self:
        self.at += seconds
        return self

    def user(self, text: str, skill: str | None = None) -> Self:
        self.turns, self.turn_calls = self.turns + 1, 0
        opening = invocation(skill) if skill else ""
        row = {"role": "user", "content": opening + text}
        self._log_turn(row["content"])
        self._add(row, _tokens(row, len(opening)))
        return self

    def tool(self, name: str, result: str, /, say: str = "", **arguments: Any) -> Self:
        call_id = f"call_{self.store.hex(20)}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        calls = json.dumps([{"id": call_id, "type": "function", "function": function}])
        row = {"content": say, "tool_calls": calls, "function": name + function["arguments"]}
        self._call(row | {"finish_reason": "tool_calls"}, self.store.chance.randrange(260))
        result = self.store.setup.cut(name, result)
        self._add({"role": "tool", "content": result, "tool_call_id": call_id, "tool_name": name})
        return self

    def answer(self, text: str) -> Self:
        """End the turn, with the side tasks that follow one."""
        self._call({"content": text, "finish_reason": "stop"}, 0)
        self._log_end(self.turn_calls, 90)
        if self.turns == 1 and self.row["source"] not in ("cron", "subagent"):
            self._side_task("title_generation", MINI.bill(150 + len(text) // PROSE, 0, 9, 64))
        skills_due = "skills" in self.toolsets and self.unreviewed_calls >= _NUDGE
        if skills_due or ("memory" in self.toolsets and self.turns % _NUDGE == 0):
            self._review()
        if skills_due:
            self.unreviewed_calls = 0
        return self

    def switch(self, model: DemoModel) -> Self:
        self.model, self.cached = model, 0
        return self

    def end(self, reason: str = "cli_close") -> Self:
        self.row |= {"ended_at": self.at + 1, "end_reason": reason}
        return self

    def dump(self, error: str) -> None:
        """The file that Hermes leaves when the provider refuses a request."""
        moment = datetime.fromtimestamp(self.at)
        messages = [{"role": "system", "content": self.row["system_prompt"]}]
        messages += [{"role": row["role"], "content": row["content"]} for row, _ in self.context]
        body = {"model": self.model.name, "messages": messages, "tools": schemas(self.toolsets)}
        request = {"method": "POST", "url": f"{self.model.base_url}/chat/completions", "body": body}
        dump = {"timestamp": moment.isoformat(), "session_id": self.id, "request": request}
        dump |= {"reason": "max_retries_exhausted", "error": {"message": error}}
        name = f"sessions/request_dump_{self.id}_{moment:%Y%m%d_%H%M%S_%f}.json"
        self.store.write(name, json.dumps(dump), self.at)

    def _add(self, row: Record, tokens: Counter[str] | None = None) -> int:
        tokens = tokens or _tokens(row)
        row.pop("function", None)
        self.at += 0.01
        row |= {"session_id": self.id, "timestamp": self.at, "active": 1, "compacted": 0}
        self.store.messages.append(row)
        self.context.append((row, tokens))
        self.carried.update(tokens)
        self.row["message_count"] += 1
        if row["role"] == "tool":
            self.row["tool_call_count"] += 1
        return tokens.total()

    def _call(self, row: Record, reasoning: int) -> None:
        if self.carried.total() > _COMPACT_AT:
            self._compact()
        sent, prompt = self.carried.copy(), self.carried.total()
        shared = self.cached if self.at - self.cached_at < CACHE_SECONDS else 0
        self.at += self.store.chance.uniform(3, 14)
        output = self._add(row | {"role": "assistant"})
        self.cached, self.cached_at = prompt, self.at
        self.calls += 1
        self.turn_calls += 1
        self.unreviewed_calls += 1
        if self.model.metered:
            usage = self.model.bill(prompt, shared, output, reasoning)
            written = {categories.OUTPUT: output, categories.REASONING: reasoning}
            self._record(self.model, "", usage, {**sent, **written})
            self._log_call(self.calls, usage)

    def _side_task(self, task: str, usage: Usage) -> None:
        self._record(MINI, task, usage, {categories.SIDE_TASKS: usage.tokens})

    def _record(self, model: DemoModel, task: str, usage: Usage, split: dict[str, int]) -> None:
        self.store.truth.append(TrueCall(self.id, self.at, usage, split, True, model.name))
        if (model, task) not in self.usage:
            row: Record = {"session_id": self.id, "model": model.name, "task": task}
            row["first_seen"] = self.at
            self.store.usage.append(self.usage.setdefault((model, task), row))
        self.usage[model, task]["last_seen"] = self.at
        amounts = dict(zip(COUNTER_COLUMNS, counters_of(usage), strict=True))
        for row in (self.usage[model, task], *([] if task else [self.row])):
            for name, amount in (*amounts.items(), ("estimated_cost_usd", model.cost(usage))):
                row[name] = row.get(name, 0) + amount
            row["billing_provider"], row["billing_base_url"] = model.provider, model.base_url
            row["billing_mode"] = model.billing_mode
            row["cost_status"] = None if task else model.cost_status

    def _compact(self) -> None:
        """Archive the context, and insert its head, a summary and its tail again."""
        old, cut = self.context, len(self.context) - _TAIL
        while old[cut][0]["role"] != "assistant":
            cut -= 1
        said = (row["content"] for row, _ in old[_HEAD:cut] if row["role"] != "tool")
        summary = _SUMMARY + "".join(f"- {text[:200]}\n" for text in said if text)
        read = sum(min(tokens.total(), 1500) for _, tokens in old[_HEAD:cut])
        self.at += 20
        self._side_task("compression", MINI.bill(read, 0, len(summary) // PROSE, 320))
        for row, _ in old:
            row |= {"active": 0, "compacted": 1}
        self.context, self.carried, self.cached = [], self.fixed.copy(), self.fixed.total()
        self.row |= {"message_count": 0, "tool_call_count": 0}
        for row, tokens in (*old[:_HEAD], ({"role": "user", "content": summary}, None), *old[cut:]):
            self._add(dict(row), tokens)

    def _review(self) -> None:
        """A fork reads the conversation again. Only the log hears of it."""
        self.at += 0.2
        own, prompt, shared = self.model, self.carried.total() + 1400, self.cached
        self.model = self.store.setup.reviewer or own
        if self.model != own:  # it gets the last messages alone, and has no warm cache
            prompt -= sum(tokens.total() for _, tokens in self.context[:-_REVIEWED])
            shared = 0
        self._log_turn("Review the conversation above and keep what is worth keeping.")
        calls = self.store.chance.randint(1, 3)
        for number in range(1, calls + 1):
            self.at += 5
            usage = self.model.bill(prompt, shared, 30 if number == calls else 420)
            split = {categories.SIDE_TASKS: usage.tokens}
            self.store.truth.append(
                TrueCall(self.id, self.at, usage, split, False, self.model.name)
            )
            self._log_call(number, usage)
            prompt, shared = prompt + 900, prompt
        self._log_end(calls, 16)
        self.model = own

    def _log(self, logger: str, text: str) -> None:
        self.at += 0.002
        self.store.log(self.at, self.id, f"agent.{logger}: {text}")

    def _log_turn(self, text: str) -> None:
        self._log(
            "turn_context",
            f"conversation turn: session={self.id} model={self.model.name}"
            f" provider={self.model.provider} platform={self.row['source']}"
            f" history={len(self.context)} msg={' '.join(text[:80].split())!r}",
        )

    def _log_call(self, number: int, usage: Usage) -> None:
        read, prompt = usage.cache_read, usage.prompt
        cache = f" cache={read}/{prompt} ({read / prompt:.0%})" if read else ""
        self._log(
            "conversation_loop",
            f"API call #{number}: model={self.model.name} provider={self.model.provider}"
            f" in={prompt} out={usage.output} total={prompt + usage.output} latency=3.0s{cache}",
        )

    def _log_end(self, calls: int, limit: int) -> None:
        self._log(
            "conversation_loop",
            f"Turn ended: reason=text_response(finish_reason=stop) model={self.model.name}"
            f" api_calls={calls}/{limit} budget={calls}/{limit} session={self.id}",
        )
