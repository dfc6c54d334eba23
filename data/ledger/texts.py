"""The words behind a row. The ledger holds none, so they come from the store when asked for."""

from collections.abc import Sequence

from ..errors import LensError
from ..hermes.home import Profile
from ..hermes.messages import read_messages
from ..hermes.readable import preview, readable, request
from ..hermes.secrets import known_secrets
from ..hermes.store import Store
from ..replay import categories
from ..replay.rules import Rule
from ..replay.sizing import labelled_parts
from .views import TEXT_IS_GONE, MessageRow, MessageText

SHOWN_CHARS, PREVIEW_CHARS = 100_000, 240
# A result follows its call closely: only the results of parallel calls lie between.
_LOOK_BACK = 40

_SCHEMAS = (
    "Every call describes the tools that the model may use. Hermes does not store those"
    " descriptions, so their size is what the bill leaves once the stored text is accounted for."
)
_SEALED = (
    b"Hermes stores this reasoning encrypted, and sends it back that way. Its size is the output"
    b" that was billed for it. Only a summary can be read, where the provider gave one.\n\n"
)
_EXPLANATIONS = {
    categories.TOOL_SCHEMAS: _SCHEMAS,
    categories.MCP_SCHEMAS: f"{_SCHEMAS} A saved request gives this server's part.",
    categories.OUTPUT: "What the model wrote in this session, as the provider billed it.",
    categories.REASONING: "What the model thought before it answered, as the provider billed it.",
    categories.SIDE_TASKS: "Calls beside the conversation. Hermes does not store their text.",
    categories.UNATTRIBUTED: (
        "Billed tokens that the stored transcript cannot explain: messages were deleted or"
        " rewritten, or a turn was killed before Hermes stored it."
    ),
}


def read_message(profile: Profile, row: MessageRow, rules: Sequence[Rule]) -> MessageText:
    if row.message is None and row.category in _EXPLANATIONS:
        return MessageText(None, row.role, _EXPLANATIONS[row.category])
    session = row.session.id
    with Store(profile.store) as store:
        if row.message is None:
            parts = labelled_parts(store.system_prompts([session]).get(session, b""), rules)
            own = (p.text for label, p in parts if label[:2] == (row.category, row.subject))
            text = b"".join(own).decode(errors="replace") or "Hermes did not store this prompt."
            return MessageText(
                None, row.role, text[:SHOWN_CHARS], "", max(0, len(text) - SHOWN_CHARS)
            )
        ids = [id for id in store.message_ids([session])[session] if id < row.message]
        ids.append(row.message)  # it may be borrowed from a continuation
        wanted = ids[-_LOOK_BACK:] if row.role == "tool" else ids[-1:]
        messages = [m for m in read_messages(store.messages(wanted), []) if m.id == row.message]
    if not messages:
        raise LensError("Hermes has removed or rewritten this message.")
    (message,) = messages
    if row.subject == categories.THOUGHTS.subject:
        message.text, message.calls = message.reasoning, ()
    elif row.subject == categories.SEALED_THOUGHTS.subject:
        message.text, message.calls = _SEALED + message.reasoning, ()
    text, omitted = readable(message, SHOWN_CHARS)
    asked = request(message.answers)[:SHOWN_CHARS] if message.answers else ""
    return MessageText(message.id, message.role, text, asked, omitted)


def archived_message(row: MessageRow) -> MessageText:
    explained = _EXPLANATIONS.get(row.category) if row.message is None else None
    return MessageText(row.message, row.role, explained or TEXT_IS_GONE)


def previews(profile: Profile, session: str) -> dict[int, str]:
    with Store(profile.store) as store:
        rows = store.messages(store.message_ids([session])[session])
        secrets = known_secrets(profile)
        return {m.id: preview(m, PREVIEW_CHARS, secrets) for m in read_messages(rows, [])}
