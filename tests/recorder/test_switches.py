"""The recorder reads its settings as the lens does, with the standard library alone."""

import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.app.recorder.outline import outline
from hermes_lens.app.recorder.switches import read_switches
from hermes_lens.data import paths
from hermes_lens.data.settings import load_settings

from .plugin import rows

A_CALL = """
import importlib.util, sys
spec, hooks = importlib.util.spec_from_file_location("plugin", sys.argv[1]), {}
sys.modules["plugin"] = plugin = importlib.util.module_from_spec(spec)
spec.loader.exec_module(plugin)
plugin.register(type("Context", (), {"register_hook": staticmethod(hooks.__setitem__)})())
hooks["post_api_request"](session_id="s", usage={"input_tokens": 9})
"""
SETTINGS = [
    *(f"recorder_enabled: {v}" for v in ("false", "OFF", "No", "0", "'0'", '" False "', "on")),
    *(f"recorder_enabled: {v}" for v in ("", "null", "maybe", "[false]", "!!bool false")),
    *(f"retention_days: {v}" for v in ("7", "'7'", "7.0", "1_000", "0", "-7", "7.5", "nan")),
    "---\n'Recorder-Enabled' : no # for now\nRETENTION-DAYS:\n  30\n...",
    "# recorder_enabled: false",
    "  theme: dark\n  recorder_enabled: false",
    "recorder_enabled: false\nrecorder_enabled: true",
    '{"theme":"dark","recorder_enabled":false,\n"retention_days": 3}',
    "prices:\n  recorder_enabled: false",
    "projects:\n- name: it's\n  recorder_enabled: false\n- {name: a, match: b}\nretention_days: 4",
    "theme: |\n  recorder_enabled: false\n\n  'open\nretention_days: 4",
    'theme: "a\nrecorder_enabled: false\n"\nretention_days: 4',
    "theme: rock\n  'n [roll\nrecorder_enabled: false",
    "evolve_rules: &no false\nrecorder_enabled: *no",
]
CONFIGS = [
    "plugins:\n  enabled:\n  - a\n  entries:\n    token-lens:\n      recorder_enabled: off\nx: 1",
    "plugins: {enabled: [a, b], entries: {token-lens: {recorder_enabled: no, retention_days: 2}}}",
    "u: http://h/#a\nplugins:\n  entries:\n    'token-lens':  # ours\n      Retention-Days: 5",
    "a: &usual {recorder_enabled: no, retention_days: 2}\n"
    "plugins:\n  entries:\n    token-lens:\n      retention_days: 3\n      <<: *usual",
    "a: &usual\n  recorder_enabled: no\nplugins:\n  entries:\n    token-lens: *usual",
    "plugins:\n  entries:\n    token-lens: {}\n    other:\n      recorder_enabled: false",
    "other:\n  plugins:\n    entries:\n      token-lens:\n        recorder_enabled: false",
]


def assert_agreement(home):
    lens = load_settings(home.open(), [])
    read = read_switches(home.path / "plugins" / "hermes-lens", home.path)
    assert read == (lens.recorder_enabled, lens.retention_days)


@pytest.fixture
def linked(home):
    home.write("plugins/hermes-lens/lens.json", {"settings": str(paths.settings_file())})
    paths.settings_file().parent.mkdir(parents=True, exist_ok=True)
    return home


@pytest.mark.parametrize("text", SETTINGS)
def test_the_settings_file(linked, text):
    paths.settings_file().write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_agreement(linked)


@pytest.mark.parametrize("text", CONFIGS)
def test_the_entry_of_token_lens(linked, text):
    linked.write("config.yaml", text)
    assert_agreement(linked)


texts = st.text("ab :#'\"-[]{},&*!|>?%\\\n\té", max_size=30)
documents = st.recursive(
    texts | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@given(documents, documents, st.sampled_from([None, True, False]), st.integers(8, 80))
def test_no_neighbour_hides_a_key(before, after, flow, width):
    document = {"k": before, "l": {"k": before, "l": False, "m": after}, "m": after}
    for text in (
        yaml.safe_dump(document, default_flow_style=flow, width=width, sort_keys=False),
        json.dumps(document),
    ):
        assert outline(text).at("l", "l").text == "false"


@given(texts)
def test_any_text_is_read_to_its_end(text):
    assert outline(text).at("absent").text == ""


def test_the_switch_works_where_no_library_can_be_imported(home, lens):
    def calls_after_one_more():
        plugin = home.path / "plugins" / "hermes-lens" / "__init__.py"
        subprocess.run([sys.executable, "-I", "-S", "-c", A_CALL, plugin], check=True)
        return len(rows(home.path / "hermes_lens.db"))

    lens.json("recorder", "install", "--yes")
    assert calls_after_one_more() == 1
    paths.settings_file().write_text("recorder_enabled: off\n")
    assert calls_after_one_more() == 1
