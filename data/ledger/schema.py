"""The ledger's tables. Any change of this file voids the ledgers that were built before it."""

from sqlalchemy import Index, MetaData, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable
from sqlmodel import Field, SQLModel

_CLUSTERED = {"sqlite_with_rowid": False}


class LedgerTable(SQLModel):
    metadata = MetaData()


class MetaTable(LedgerTable, table=True):
    __tablename__ = "meta"
    name: str = Field(primary_key=True)
    value: bytes


class SessionTable(LedgerTable, table=True):
    __tablename__ = "session"
    __table_args__ = (
        Index("session_ref", "profile", "id", unique=True),
        Index("session_scale", "scale_group", "started_at", "profile", "id"),
        Index("session_pool", "pool"),
        # So that a refresh after one turn reads no more of the other sessions than it must.
        Index("session_digest", "profile", "key", "id", "digest", "kept", "restored"),
        Index("session_untranscribed", "profile", sqlite_where=text("transcribed IS NOT digest")),
        Index("session_unnamed", "project", sqlite_where=text("project IS NULL")),
        Index("session_derived", "derived"),
    )

    key: int = Field(primary_key=True)
    profile: str
    id: str
    parent: str | None
    source: str
    model: str
    title: str | None
    folder: str | None
    job: str | None
    project: str | None
    started_at: float | None
    last_active: float | None
    is_open: bool
    unmetered: bool | None
    absurd_usd: float | None
    pool: str
    scale_group: str | None  # its model and whether it is a cron run, if its sample says anything
    # Hashes: of its rows in the store, of the rows last read, and of all that its facts rest on.
    digest: int
    transcribed: int | None
    derived: int | None
    kept: int | None  # these two tie it to the archive: see `indexing.history`
    restored: int | None
    told: int | None  # a hash of what its pool's fit takes from it
    sample: bytes | None
    calibration: bytes | None
    warnings: str | None


class RawTable(LedgerTable, table=True):
    """A session's own rows, cleaned."""

    __tablename__ = "raw"
    key: int = Field(primary_key=True)
    record: bytes


class TranscriptTable(LedgerTable, table=True):
    """The costly layer, which depends on one session alone. Apart, so that rows are appended."""

    __tablename__ = "transcript"

    key: int = Field(primary_key=True)
    transcript: bytes


class SummaryTable(LedgerTable, table=True):
    """Made with a session's facts where a refresh is asked to, and dropped with them."""

    __tablename__ = "summary"
    key: int = Field(primary_key=True)
    data: bytes


class SightingTable(LedgerTable, table=True):
    """What became of a background review that the log or the usage table could see."""

    __tablename__ = "sighting"
    __table_args__ = (Index("sighting_order", "profile", "kind", "at"), _CLUSTERED)

    key: int = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    profile: str
    kind: str
    at: float
    data: bytes


class LoggedCall(LedgerTable, table=True):
    """Kept after the log has rotated away."""

    __tablename__ = "logged"
    __table_args__ = _CLUSTERED

    profile: str = Field(primary_key=True)
    session: str = Field(primary_key=True)
    wall_time: float = Field(primary_key=True)
    prompt: int = Field(primary_key=True)
    call: bytes


class FigureColumns(LedgerTable):
    """A `Usage`, when it was billed, and how sure it is."""

    at: int | None
    basis: int
    pricing: int | None
    calls: int
    input: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int
    nano: int | None  # money spent
    unpriced_tokens: int
    included_tokens: int
    included_nano: int | None
    recorded: bool  # by the recorder


class SpendTable(FigureColumns, table=True):
    """The facts without their labels: a tenth of the rows, and there before the replay is."""

    __tablename__ = "spend"
    __table_args__ = _CLUSTERED

    session: int = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    model: str
    provider: str
    task: str
    unrecorded: bool
    model_guessed: bool
    metered: bool  # each of its calls has the provider's own count
    earliest: int | None
    latest: int | None
    tool_calls: int
    doubtful: int  # of its prompt tokens, those that may be in the wrong category
    doubt: int | None  # the largest cause of that
    read_nano: int
    write_nano: int
    output_nano: int


class LabelTable(LedgerTable, table=True):
    __tablename__ = "label"
    id: int = Field(primary_key=True)
    category: str
    subject: str
    tool: str


class FactTable(FigureColumns, table=True):
    """Stored in the order of their labels, so that grouping by category needs no sort."""

    __tablename__ = "fact"
    __table_args__ = _CLUSTERED

    label: int = Field(primary_key=True)
    session: int = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    own_tokens: int
    largest: int
    sizes: bytes | None


def schema() -> list[str]:
    tables = LedgerTable.metadata.tables.values()
    indexes = [CreateIndex(index) for table in tables for index in table.indexes]
    statements = [CreateTable(table) for table in tables] + indexes
    return [str(statement.compile(dialect=sqlite.dialect())) for statement in statements]
