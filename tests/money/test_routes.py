"""How each route is paid."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data import paths
from hermes_lens.data.hermes.providers import address_of
from hermes_lens.data.lens import Lens

from ..homes import OPUS
from .helpers import bill, costs, outcomes, rows, settings, side_task, stored

OPEN, CODEX = "openai/gpt-oss-20b", "https://chatgpt.com/backend-api/codex"


def test_a_plan_is_included_and_its_metered_twin_is_spent(home):
    plans = [
        ("gpt-5.4", "copilot", "https://api.githubcopilot.com"),
        ("gpt-5.4", "github-copilot", None),
        ("gpt-5.4", "copilot-acp", "acp://copilot"),
        ("gpt-5.4", "custom", "https://api.business.githubcopilot.com"),
        ("gpt-5.4", "openai-codex", "http://127.0.0.1:8080/v1"),
        ("grok-4.3", "xai-oauth", "https://api.x.ai/v1"),
        ("MiniMax-M2.7", "minimax-oauth", "https://api.minimax.io/anthropic"),
        ("qwen3-coder-plus", "qwen-oauth", "https://portal.qwen.ai/v1"),
        ("gemini-2.5-pro", "google-gemini-cli", "cloudcode-pa://google"),
        ("kimi-k2.5", "kimi-coding", "https://api.kimi.com/coding/v1"),
        ("glm-5.1", "zai", "https://open.bigmodel.cn/api/coding/paas/v4"),
        ("glm-5.1", "custom:work", "HTTPS://API.Z.AI/api/coding/paas/v4/"),
        ("glm-5", "alibaba", "https://coding-intl.dashscope.aliyuncs.com/v1"),
        ("glm-5", "alibaba-token-plan-cn", None),
        ("hy3", "tencent-tokenplan", None),
        ("step-3.5-flash", "stepfun", "https://api.stepfun.ai/step_plan/v1"),
        ("kimi-k2.5", "opencode-go", "https://opencode.ai/zen/go/v1"),
        ("gpt-oss:120b", "ollama-cloud", "https://ollama.com/v1"),
        ("gpt-oss:120b-cloud", "custom", "http://localhost:11434/v1"),
    ]
    metered = [
        ("grok-4.3", "xai", "https://api.x.ai/v1"),
        ("MiniMax-M2.7", "minimax", "https://api.minimax.io/anthropic"),
        ("kimi-k2.5", "kimi-coding", "https://api.moonshot.ai/v1"),
        ("glm-5.1", "zai", "https://api.z.ai/api/paas/v4"),
        ("step-3.5-flash", "stepfun", "https://api.stepfun.ai/v1"),
        ("kimi-k2.5", "opencode-zen", "https://opencode.ai/zen/v1"),
        (OPUS, "nous", "https://inference-api.nousresearch.com/v1"),
        (OPUS, "custom", "https://llm.example.com/coding/v1"),
        (OPUS, "custom", "https://chatgpt.com.example.com/v1"),
    ]
    for route in plans + metered:
        bill(home, str(route), *route)
    expected = {str(it): "included" for it in plans} | {str(it): "spent" for it in metered}
    assert outcomes() == expected


def test_a_cost_stored_for_a_plan_is_its_value_unless_another_route_ran_too(home):
    bill(home, "plan", "MiniMax-M2.7", "minimax-oauth", **stored(0.28))
    bill(home, "fell back", "gpt-5.5", "openai-codex", CODEX, **stored(0.05))
    found = rows()
    assert (found["plan"].usd, found["plan"].included_usd) == (None, 0.28)
    assert found["fell back"].usd == 0.05


def test_an_open_model_at_a_local_address_costs_nothing(home):
    local = [
        *("localhost:8000", "127.0.0.2", "[::1]:8080", "0.0.0.0:8080", "10.1.2.3", "172.20.0.5"),
        *("192.168.1.9:8080", "100.101.5.6", "[fd7a:115c::1]", "studio.local", "gpu.lan", "vllm"),
        *("host.docker.internal:8080", "box.tail1234.ts.net"),
    ]
    public = ["172.32.0.1", "100.128.0.1", "localhost.example.com", "local.example.com"]
    for host in local + public:
        bill(home, host, OPEN, "custom", f"http://{host}/v1")
    assert outcomes() == dict.fromkeys(local, "nothing") | dict.fromkeys(public, "spent")


def test_a_local_address_can_be_a_proxy(home):
    proxy = "custom", "http://localhost:4000/v1"
    bill(home, "stored", OPEN, *proxy, **stored(0.04))
    bill(home, "closed", "claude-opus-4-6", *proxy)
    bill(home, "closed, unlisted", "gpt-9-turbo", *proxy)
    bill(home, "tuned after one", "claude-opus-4.6-distill-27b", *proxy)
    bill(home, "server", OPEN, "lmstudio", "http://127.0.0.1:9/v1", **stored(0.04))
    bill(home, "server's port", OPEN, "openrouter", "http://localhost:11434/v1", **stored(0.04))
    assert costs() == {
        "stored": 0.04,
        "closed": 5,
        "closed, unlisted": None,
        "tuned after one": 0,
        "server": 0,
        "server's port": 0,
    }
    assert Lens.open().totals().unpriced_tokens == 1_000_000


def test_a_free_model_costs_nothing_even_if_no_list_has_it(home):
    free = ["openai/gpt-5.4:free", "Never-Heard-Of-Free", "openrouter/free", "x/y:free:online"]
    for model in [*free, "freedom-7b"]:
        bill(home, model, model, "openrouter", **stored(0, "unknown"))
    assert outcomes() == dict.fromkeys(free, "nothing") | {"freedom-7b": "unpriced"}


def test_a_side_task_follows_its_session_unless_it_names_a_route(home):
    xai, local = "https://api.x.ai/v1", "http://localhost:8080/v1"
    sessions = {
        "same address": (("grok-4.3", "xai-oauth", xai), ("grok-4.3", "auto", xai + "/")),
        "no address": (("gpt-5.4", "copilot", None), ("gpt-5.4-mini", "", "")),
        "own key": (("grok-4.3", "xai-oauth", xai), ("grok-4.3", "xai", xai)),
        "own address": (
            ("gpt-5.5", "openai-codex", CODEX),
            (OPUS, "auto", "https://openrouter.ai"),
        ),
        "not on Codex": (("gpt-5.5", "openai-codex", CODEX), (OPUS, "auto", "")),
        "local": ((OPEN, "custom", local), (OPEN, "auto", "")),
        "to local": ((OPUS, "openrouter", None), (OPEN, "auto", local)),
    }
    for id, (main, side) in sessions.items():
        bill(home, id, *main)
        side_task(home, id, *side)
    bill(home, "proxy", OPEN, "custom", local, **stored(0.04))
    side_task(home, "proxy", OPEN, "auto", local)
    assert outcomes(task="title_generation") == {
        "same address": "included",
        "no address": "included",
        "own key": "spent",
        "own address": "spent",
        "not on Codex": "spent",
        "local": "nothing",
        "to local": "nothing",
        "proxy": "spent",
    }


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        (("zai", "https://api.z.ai/api/coding/paas/v4"), "included"),
        (("custom", "http://10.0.0.2/v1"), "nothing"),
    ],
)
def test_an_unrecorded_review_follows_its_session(home, route, expected):
    home.write("config.yaml", "memory: {nudge_interval: 2}\n")
    prompt = "You are Hermes. You have persistent memory across sessions."
    route = dict(zip(("billing_provider", "billing_base_url"), route, strict=True))
    chat = home.session("chat", model=OPUS, system_prompt=prompt, **route)
    for _ in range(4):
        chat.user().answer()
    home.sql("UPDATE sessions SET model = 'glm-5.1', estimated_cost_usd = 0, cost_status = NULL")
    home.sql("DELETE FROM session_model_usage")
    assert outcomes(unrecorded=True) == {"chat": expected}


def test_the_settings_say_how_a_provider_host_or_model_is_paid(home):
    bill(home, "subscriber", "claude-opus-4-6", "anthropic", **stored(5))
    bill(home, "narrower", "claude-haiku-4-5", "anthropic", **stored(1))
    bill(home, "port", OPEN, "custom", "http://localhost:4000/v1")
    bill(home, "other port", OPEN, "custom", "http://localhost:8080/v1")
    bill(home, "host", OPEN, "custom", "https://gpu.example.com:8443/v1")
    before = outcomes()
    settings(
        "routes:\n  Anthropic: Plan\n  claude-haiku-4-5: metered\n  gpu.example.com: local\n"
        "  'http://localhost:4000/v1': metered\n  copilot: gratis\n"
    )
    assert outcomes() == {
        "subscriber": "included",
        "narrower": "spent",
        "port": "spent",
        "other port": "nothing",
        "host": "nothing",
    }
    lens = Lens.open()
    lens.totals()
    assert ["entry 5 in routes is ignored" in warning for warning in lens.warnings] == [True]
    settings("")
    assert outcomes() == before


def test_no_key_in_a_base_url_reaches_our_files(home):
    urls = [
        "https://me:SECRET@llm.example.com/v1",
        "https://llm.example.com/SECRET/v1?key=SECRET#SECRET",
        "https://SECRET:123/4@llm.example.com/v1",
        "https://api.kimi.com/coding/SECRET",
        "sk-SECRET",
    ]
    for number, url in enumerate(urls):
        bill(home, f"s{number}", OPUS, "custom", url)
    settings(f"routes: {{'{urls[0]}': free}}")
    assert len(rows()) == len(urls)
    files = [*paths.cache_dir().rglob("*"), *paths.data_dir().rglob("*")]
    assert files
    assert not [it for it in files if it.is_file() and b"secret" in it.read_bytes().lower()]


@given(st.sampled_from(["", "http://", "https://["]), st.text())
def test_any_text_gives_an_address_without_a_user_or_a_query(start, text):
    assert not set(address_of(start + text)) & set("@?#")
