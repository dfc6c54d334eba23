"""The columns of `state.db` that we read, over all versions. A store has some of them."""

from sqlalchemy import MetaData
from sqlmodel import Field, SQLModel


class HermesTable(SQLModel):
    metadata = MetaData()


class Billing(HermesTable):
    model: str | None = None
    billing_provider: str | None = None
    billing_mode: str | None = None
    api_call_count: int | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    estimated_cost_usd: float | None = None
    actual_cost_usd: float | None = None
    cost_status: str | None = None


class Sessions(Billing, table=True):
    rowid: int = Field(primary_key=True)
    id: str | None = None
    source: str | None = None
    title: str | None = None
    model_settings: str | None = Field(None, sa_column_kwargs={"name": "model_config"})
    parent_session_id: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    end_reason: str | None = None
    tool_call_count: int | None = None
    cwd: str | None = None
    git_repo_root: str | None = None
    transcript_revision: int | None = None
    system_prompt: str | None = None
    system_prompt_hash: str | None = None
    tool_names: str | None = None


class ModelUsage(Billing, table=True):
    __tablename__ = "session_model_usage"

    rowid: int = Field(primary_key=True)
    session_id: str | None = None
    task: str | None = None
    first_seen: float | None = None
    last_seen: float | None = None


class Messages(HermesTable, table=True):
    rowid: int = Field(primary_key=True)
    session_id: str | None = None
    role: str | None = None
    timestamp: float | None = None
    content: str | None = None
    api_content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    active: int | None = None
    compacted: int | None = None
    message_uid: str | None = None
    display_kind: str | None = None
    summary: int | None = Field(None, sa_column_kwargs={"name": "_compressed_summary"})


class SystemPrompts(HermesTable, table=True):
    __tablename__ = "system_prompts"

    hash: str = Field(primary_key=True)
    prompt: str | None = None


class Admissions(HermesTable, table=True):
    __tablename__ = "session_admissions"

    rowid: int = Field(primary_key=True)
    target_session_id: str | None = None
    principal_id: str | None = None
    request_id: str | None = None
