"""What the columns of `state.db` mean to us, for code that cannot wait for SQLModel to load."""

from collections.abc import Mapping
from typing import Any

# Each field of `Counters`, and the column that holds it in both tables.
COUNTER_COLUMNS = {
    "calls": "api_call_count",
    "input": "input_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_tokens",
    "output": "output_tokens",
    "reasoning": "reasoning_tokens",
}
# Usage rows with these tasks repeat tokens that the session's own counters hold.
MAIN_LOOP_TASKS = ("", "voice_chat")

# A session is read again when its outline or one of these moves.
_BILL_NUMBERS = (*COUNTER_COLUMNS.values(), "estimated_cost_usd", "actual_cost_usd")
_BILL_TEXTS = ("model", "billing_provider", "billing_base_url", "billing_mode", "cost_status")
WATCHED_NUMBERS = {
    "sessions": (*_BILL_NUMBERS, "message_count", "tool_call_count", "transcript_revision"),
    "session_model_usage": (*_BILL_NUMBERS, "last_seen"),
}
WATCHED_TEXTS = {
    "sessions": (
        *_BILL_TEXTS,
        *("source", "title", "model_config", "git_repo_root", "cwd", "system_prompt_hash"),
    ),
    "session_model_usage": _BILL_TEXTS,
}


class Cells:
    """A row under the names that it has in `tables.py`. A cell that it lacks reads as None."""

    def __init__(self, by_column: Mapping[str, object]) -> None:
        self._by_column = by_column
        self.model_settings: Any = by_column.get("model_config")

    def __getattr__(self, column: str) -> Any:
        return self._by_column.get(column)
