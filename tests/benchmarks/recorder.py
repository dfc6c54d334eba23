"""What the recorder adds to a call with a 100,000-token context, inside each real Hermes.

    HERMES_LENS_TEST_ENVS=... uv run python -m tests.benchmarks.recorder

It times, on the agent's thread, all that a real conversation runs only because the plugin is
there: Hermes's dispatch of our middleware and hook, and the payload that it builds for the hook.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles

from tests.real.hermes import Hermes
from tests.real.provider import Provider, use

CALLS, LIMIT_MS = 40, 2.0

TIMED = """
import contextlib, json, sys, threading, time
import run_agent
from hermes_cli import plugins

spent = [0.0]

def timed(function, ends_call=lambda *args: False):
    def wrapper(*args, **kwargs):
        start = time.perf_counter()
        result = function(*args, **kwargs)
        if function.__name__ != "invoke_hook" or ends_call(*args):
            spent[-1] += time.perf_counter() - start
        if ends_call(*args):
            spent.append(0.0)
        return result
    return wrapper

plugins.discover_plugins()
plugins.invoke_hook = timed(plugins.invoke_hook, lambda name: name == "post_api_request")
if build := getattr(run_agent.AIAgent, "_api_response_payload_for_hook", None):
    run_agent.AIAgent._api_response_payload_for_hook = timed(build)
with contextlib.suppress(ImportError):
    from hermes_cli import middleware
    chain = middleware.run_llm_execution_middleware

    def around(request, send, **context):
        def untimed(request):
            spent[-1] += time.perf_counter()
            response = send(request)
            spent[-1] -= time.perf_counter()
            return response
        spent[-1] -= time.perf_counter()
        response = chain(request, untimed, **context)
        spent[-1] += time.perf_counter()
        return response
    middleware.run_llm_execution_middleware = around

line = "2026-03-{0:02} 10:{0:02} GET /cart/{1} answered with the usual page\\n"
history = [
    {"role": role, "content": "".join(line.format(k, n * k) for k in range(23))}
    for n, role in enumerate(["user", "assistant"] * 100)
]
agent = run_agent.AIAgent(
    base_url=sys.argv[1], api_key="scripted", model="scripted-large", provider="custom",
    enabled_toolsets=["file", "todo"], quiet_mode=True, tool_delay=0,
)
agent.run_conversation("Go on.", conversation_history=history)
(writer,) = [thread for thread in threading.enumerate() if thread.name == "hermes-lens"]
beside = time.clock_gettime(time.pthread_getcpuclockid(writer.ident))
print("\\n" + json.dumps([spent[:-1], beside]))
"""


def measure(env):
    with tempfile.TemporaryDirectory() as folder, Provider() as provider:
        hermes = Hermes(env, Path(folder), provider)
        ours = {"HERMES_HOME": str(hermes.home), "HERMES_LENS_DIR": f"{folder}/lens"}
        install = [Path(sys.executable).with_name("hermes-lens"), "recorder", "install", "--yes"]
        subprocess.run(install, env=os.environ | ours, check=True, capture_output=True)
        steps = (
            [{"id": "1", "content": f"step {n}", "status": "pending"}] for n in range(1, CALLS)
        )
        provider.script(*(use("todo", todos=todos) for todos in steps))
        spent, beside = json.loads(hermes.script(TIMED, provider.url).splitlines()[-1])
        return [1000 * s for s in spent], 1000 * beside, provider.requests[0].prompt


def main():
    print("Hermes  tokens   calls  median ms  p95 ms  own thread, CPU ms a call")
    medians = []
    for env in sorted(Path(os.environ["HERMES_LENS_TEST_ENVS"]).absolute().glob("0.*")):
        times, beside, tokens = measure(env)
        medians.append(median(times))
        print(
            f"{env.name}  {tokens:7,}  {len(times):5}  {medians[-1]:9.2f}"
            f"  {quantiles(times, n=20)[-1]:6.2f}  {beside / len(times):6.2f}"
        )
    sys.exit(max(medians) >= LIMIT_MS)


if __name__ == "__main__":
    main()
