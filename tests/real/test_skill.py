from .provider import use


def test_hermes_lists_and_loads_the_skill(hermes, provider, lens):
    assert lens.json("skill", "install", "--yes")["applied"]
    provider.script(use("skill_view", name="hermes-lens"))
    hermes("chat", "-Q", "-t", "skills", "-q", "Where do my tokens go?")
    first, second = provider.of_kind("main")
    assert "hermes-lens: Audit this agent's token spend, waste, memory and cron jobs." in first.text
    assert "Change nothing without asking" in second.text
