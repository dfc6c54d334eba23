"""Runs in Hermes's environment: its own `SessionDB` writes turns until stdin closes."""

import json
import select
import sys

import hermes_state

if sys.argv[1] == "delete":  # what Hermes falls back to where the file system rejects WAL
    hermes_state.apply_wal_with_fallback = lambda connection, **_: "delete"

store, turns, tokens = hermes_state.SessionDB(), 0, 0
while not select.select([sys.stdin], [], [], 0)[0]:
    session = f"live{turns // 20}"
    store.create_session(session, "cli", model="scripted")
    store.append_message(session, "user", f"question {turns}")
    store.append_message(session, "assistant", "answer " * 50)
    store.update_token_counts(
        session, input_tokens=1000 + turns, output_tokens=50, api_call_count=1
    )
    tokens += 1050 + turns
    if turns % 20 == 7:
        store.replace_messages(session, store.get_messages_as_conversation(session)[2:])
    if turns % 20 == 13:
        store.archive_and_compact(
            session, [{"role": "user", "content": "[CONTEXT COMPACTION] so far"}]
        )
    if (turns := turns + 1) == 1:
        print("writing", flush=True)
print(json.dumps({"turns": turns, "tokens": tokens}))
