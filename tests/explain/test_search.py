import json

import pytest

from hermes_lens.data import paths

from ..archive.test_sessions import prune
from ..homes import HomeBuilder, words

SECRET = "sk-or-v1-0123456789abcdef0123456789abcdef"
TRIGRAMS = "CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, tokenize='trigram')"
INDEXES = {
    "none": None,
    "whole": "1",
    "without tool results": "role != 'tool'",  # as newer Hermes has it
}


@pytest.fixture(params=INDEXES)
def home(home, request):
    chat = home.session("big").user('Why is 100% of the_disk "full"? 磁盘满了')
    chat.tool("terminal", json.dumps({"output": 'Zebra "log"' + words(8000)}), command="df")
    chat.user("Привет, zebras. " + f"My api_key={SECRET}").answer().user().answer()
    home.session("small").user("100 of the disk, a ZEBRA").tool(
        "web_search", "{}", query="数据"
    ).answer()
    if rows := INDEXES[request.param]:
        home.sql(TRIGRAMS)
        home.sql(
            "INSERT INTO messages_fts_trigram (rowid, content) SELECT id,"
            f" content || ' ' || coalesce(tool_calls, '') FROM messages WHERE {rows}"
        )
    return home


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("zebra", ["big tool", "big user", "small user"]),
        ("ebra", ["big tool", "big user", "small user"]),
        ("100%", ["big user"]),
        ("the_disk", ["big user"]),
        ('"full"', ["big user"]),
        ('zebra "log"', ["big tool"]),
        ("磁盘", ["big user"]),
        ("数据", ["small assistant"]),
        ("привет", ["big user"]),
        ("zebra OR disk", []),
        ("'; DROP TABLE messages; --", []),
    ],
)
def test_the_text_is_literal(home, lens, text, found):
    matches = lens.json("search", text)["matches"]
    assert sorted(f"{it['session']} {it['role']}" for it in matches) == found


def test_a_match_costs_what_carrying_it_was_billed(home, lens):
    first, *others = lens.json("search", "zebra")["matches"]
    terminal = lens.json("tools")["tools"][0]
    assert (first["tokens"], first["usd"]) == (terminal["tokens"], terminal["usd"])
    assert first["snippet"].startswith('Zebra "log" the') and first["profile"] == "default"
    assert all(first["usd"] > other["usd"] for other in others)
    assert lens.json("search", "zebra", "--since", "1h")["matches"] == []
    assert lens("search", " ").exit_code == 1


def test_a_snippet_shows_no_secret(home, lens):
    for text in ("zebras", SECRET[12:30]):
        [match] = lens.json("search", text)["matches"]
        assert SECRET[-12:] not in match["snippet"] and SECRET[12:30] not in match["snippet"]


@pytest.mark.parametrize(
    "command",
    [
        "docker login -u bob -p swordfish",
        "redis-cli -a swordfish ping",
        "redis-cli auth swordfish",
        "echo swordfish | sudo -S ls",
        "htpasswd -b users bob swordfish",
        "vault login swordfish",
    ],
)
def test_a_password_with_no_label_is_not_shown(tmp_path, lens, command):
    chat = HomeBuilder(tmp_path / "home").session().user()
    chat.tool("terminal", words(99), command=command).answer()
    for words_ in (["search", command.split()[0]], ["tools", "terminal"]):
        shown = lens(*words_).stdout
        assert command.split()[0] in shown and "swordfish" not in shown


def test_a_tools_targets_sum_to_it_and_keep_secrets_out(tmp_path, lens):
    home = HomeBuilder(tmp_path / "home")
    chat = home.session().user()
    for size, command in (
        (9000, "cd app && TOKEN=hunter2hunter2 pytest tests -k slow"),
        (3000, "pytest tests -x"),
        (
            2000,
            f"curl -H 'Authorization: Bearer {SECRET}' https://me:hunter2@api.example.org/v1?key=hunter2",
        ),
        (999, "tail -n 500 logs/app.log | grep a.b"),
        (100, "mysql -uroot -phunter2 shop"),
    ):
        chat.tool("terminal", words(size), command=command)
    chat.tool("read_file", words(500), path="src/app.py").answer()
    old = home.session().user().tool("terminal", words(10), command="ls").answer()
    lens.json("report")
    prune(home, old.id)
    found = lens.json("tools", "Terminal")
    assert [(row["name"], row["calls"]) for row in found["targets"]] == [
        ("pytest tests", 2),
        ("curl api.example.org", 1),
        ("tail logs/app.log", 1),
        ("mysql", 1),
        ("(in sessions that Hermes has deleted)", 1),
    ]
    tool = lens.json("tools")["tools"][0]
    for figure in ("tokens", "usd", "calls", "chars"):
        assert sum(row[figure] for row in found["targets"]) == pytest.approx(tool[figure])
    assert lens.json("tools", "read_file")["targets"][0]["name"] == "src/app.py"
    assert not any(b"hunter2" in path.read_bytes() for path in paths.cache_dir().rglob("*.db*"))
    assert "Did you mean terminal?" in lens("tools", "termnal").stderr


def test_targets_sum_on_a_recorded_home(recorded, lens):
    recorded("v0.19")
    for window in ("all", "20d"):
        for tool in lens.json("tools", "--since", window)["tools"]:
            targets = lens.json("tools", tool["name"], "--since", window)["targets"]
            for figure in ("tokens", "usd", "calls"):
                assert sum(row[figure] for row in targets) == pytest.approx(tool[figure])
            assert min(row["tokens"] for row in targets) >= 0
