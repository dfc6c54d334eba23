import os

import pytest
import yaml

from hermes_lens.data.actions.config import set_config
from hermes_lens.data.errors import LensError

from .helpers import do, profile, take_back

CONFIG = """\
# my agent
model:
    default: "opus"   # the dear one
    base_url: null
    api_key: sk-secret
personalities:
    pirate: Arr, this is a long line that the dumper of Hermes has folded over
        two lines of text.
toolsets:
- hermes-cli
approvals:
    mode: off

# limits
tool_output: {max_bytes: 50000}
mcp_servers:
    a.b:
        args:
            - one
"""


def edited(home, text, values):
    path = home.write("config.yaml", text)
    do(home, set_config(profile(home), values, "test"))
    return path.read_bytes().decode()


def test_only_the_named_line_changes(home):
    assert edited(home, CONFIG, {"model.default": "mini"}) == CONFIG.replace("opus", "mini")


def test_several_keys_lists_and_names_with_dots(home):
    values = {"agent.disabled_toolsets": ["tts", "web"], ("mcp_servers", "a.b", "enabled"): False}
    text = edited(home, CONFIG, values)
    wanted = yaml.safe_load(CONFIG) | {"agent": {"disabled_toolsets": ["tts", "web"]}}
    wanted["mcp_servers"]["a.b"]["enabled"] = False
    assert yaml.safe_load(text) == wanted
    assert text.startswith(CONFIG[: CONFIG.index("mcp_servers")])


LISTS = """\
agent:
  disabled_toolsets:
    # never needed here
    - tts  # too chatty
    - web
    - video  # too dear

  # how long it may go on
  max_turns: 9
plugins:
  enabled: [a, "b"]  # mine
"""


@pytest.mark.parametrize(
    ("key", "names", "old", "new"),
    [
        ("agent.disabled_toolsets", "tts web video x", "dear\n", "dear\n    - x\n"),
        ("agent.disabled_toolsets", "tts x web video", "    - web", "    - x\n    - web"),
        ("agent.disabled_toolsets", "tts video", "    - web\n", ""),
        ("agent.disabled_toolsets", "tts web", "    - video  # too dear\n", ""),
        ("plugins.enabled", "a b c", '"b"]  #', '"b", c] #'),
    ],
)
def test_a_list_keeps_its_comments_and_its_style(home, key, names, old, new):
    assert edited(home, LISTS, {key: names.split()}) == LISTS.replace(old, new)


def test_a_key_comes_and_goes_without_moving_the_next_heading(home):
    text = "a:\n  b: 1\n  c: 2\n\n# about z\nz: 1\n"
    assert edited(home, text, {"a.c": None}) == text.replace("  c: 2\n", "")
    assert edited(home, text, {"a.d": 3}) == text.replace("2\n", "2\n  d: 3\n")


@pytest.mark.parametrize("text", ["api_key: sk-secret: x\n", "k: sk-secret\nk: sk-secret2\n"])
def test_a_fault_names_its_line_and_quotes_no_value(home, lens, text):
    home.write("config.yaml", text)
    with pytest.raises(LensError, match=r"at line \d, column") as refusal:
        set_config(profile(home), {"a": 1}, "test")
    assert "sk-secret" not in str(refusal.value) + lens("audit").output


def test_a_windows_file_stays_one(home):
    windows = "\ufeff" + CONFIG.replace("\n", "\r\n")
    assert edited(home, windows, {"model.default": "mini"}) == windows.replace("opus", "mini")


@pytest.mark.parametrize("text", ["", "# a comment", "{}\n", "a:\n", "---\nz: 1", "z: 1\n# end\n"])
def test_nearly_empty_files(home, text):
    result = edited(home, text, {"a.b": 1})
    assert yaml.safe_load(result) == (yaml.safe_load(text) or {}) | {"a": {"b": 1}}
    assert result.count("#") == text.count("#")


@pytest.mark.parametrize("word", ["off", "no", "1:30", "007", "5m", "a: b", "#x", "模型", ""])
def test_text_stays_text_for_hermes(home, word):
    assert yaml.safe_load(edited(home, "a: 1\n", {"b": word}))["b"] == word


def test_a_model_given_as_a_name_becomes_a_block(home):
    text = edited(home, "model: opus\n", {"model.provider": "x"})
    assert yaml.safe_load(text) == {"model": {"default": "opus", "provider": "x"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: [1\n", "not valid YAML"),
        ("- a\n", "key: value"),
        ("a: 3\n", "plain value"),
        ("a: {b: 1}\na: {b: 3}\n", "duplicate key"),
        ("z: &x {b: 1}\na: *x\n", "other values"),
        ("a: 模型\n".encode("gbk"), "not UTF-8"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(home, content, cause):
    home.write("config.yaml", content)
    with pytest.raises(LensError, match=cause):
        set_config(profile(home), {"a.b": 2}, "test")


def test_a_managed_config_is_refused(home):
    home.write(".managed", "")
    with pytest.raises(LensError, match="package manager"):
        set_config(profile(home), {"a": 2}, "test")


def test_a_value_that_is_set_already_is_no_change(home):
    home.write("config.yaml", CONFIG)
    assert set_config(profile(home), {"model.default": "opus", "gone": None}, "test") is None


def test_the_diff_hides_a_neighbouring_secret(home):
    home.write("config.yaml", CONFIG)
    diff = set_config(profile(home), {"model.default": "mini"}, "test").detail
    assert '+    default: "mini"' in diff
    assert "api_key" in diff and "sk-secret" not in diff


def test_undo_keeps_later_edits_to_other_keys(home):
    path = home.write("config.yaml", CONFIG)
    outcome = do(home, set_config(profile(home), {"model.default": "mini"}, "test"))
    path.write_text(path.read_text() + "later: 1\n")
    take_back(home, outcome)
    assert path.read_text() == CONFIG + "later: 1\n"


def test_undo_leaves_a_key_that_was_changed_again(home):
    path = home.write("config.yaml", CONFIG)
    outcome = do(home, set_config(profile(home), {"model.default": "mini"}, "test"))
    path.write_text("model: {default: third}\n")
    assert "changed since" in take_back(home, outcome).held[0].why
    assert "third" in path.read_text()


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="takes root")
def test_mode_and_owner_stay(home):
    path = home.write("config.yaml", CONFIG)
    os.chown(path, 1234, 1234)
    path.chmod(0o640)
    do(home, set_config(profile(home), {"a": 1}, "test"))
    assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (1234, 0o640)
