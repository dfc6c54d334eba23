"""What the guard adds to a call, with 100,000 calls stored.

    HERMES_PYTHON -P tests/benchmarks/guard.py HOME

HOME has the guard installed, and is written to. Hermes's own interpreter runs this, so that its
own counting and pricing are timed too.
"""

import importlib.util
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from types import SimpleNamespace

STORED, TIMED, CALLS_A_SESSION = 100_000, 2000, 10
STEP = [
    {"role": "assistant", "tool_calls": [{"function": {"name": "a", "arguments": '{"x": 1}'}}]},
    {"role": "tool", "content": "word " * 2000},
    {"role": "user", "content": "Go on."},
]


def main():
    importlib.import_module("agent.usage_pricing")
    folder = Path(sys.argv[1]) / "plugins" / "hermes-lens"
    spec = importlib.util.spec_from_file_location("plugin", folder / "__init__.py")
    sys.modules["plugin"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["plugin"])
    module = importlib.import_module("plugin.guard")
    guard = module.Guard(module.Place(folder))
    agent = SimpleNamespace(session_estimated_cost_usd=0, api_key="")  # the guard looks for it
    response = SimpleNamespace(usage=SimpleNamespace(input_tokens=9000, output_tokens=100))
    route = {"model": "claude-opus-4-6", "provider": "anthropic", "api_mode": "anthropic_messages"}
    request, seconds = {"messages": (STEP * 100)[:-1]}, []
    for number in range(STORED + TIMED):
        session, count = divmod(number, CALLS_A_SESSION)
        started = time.perf_counter()
        reply = guard.around_call(
            request, lambda _: response, session_id=f"s{session}", api_call_count=count + 1, **route
        )
        seconds.append(time.perf_counter() - started)
        assert reply is response and agent
    who = guard.who("s0")
    with guard.store.transaction() as tables:
        tokens, usd = module.Meters(tables).spent(who, time.time(), "daily")
    timed = [1000 * each for each in seconds[STORED:]]
    print(f"counted {tokens // 9100:,} calls, ${usd:,.0f}")
    print(f"median {median(timed):.2f} ms, 99th percentile {quantiles(timed, n=100)[-1]:.2f} ms")


if __name__ == "__main__":
    main()
