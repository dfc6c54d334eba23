import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.masking import masked, masked_address, secrets_in

PLACES = [
    "api_key: @",
    "OPENAI_API_KEY=@ python run.py",
    'export DB_PASSWORD="a b @"',
    "{'apiKey': '@'}",
    '{"client_secret": "@"}',
    r"{\"access_token\": \"@\"}",
    "privateKey = @",
    "curl -H 'Authorization: Bearer @' x",
    'curl -H "X-Api-Key: @" x',
    "Authorization: Basic @",
    "Cookie: a=1; session=@",
    "use Bearer @ for it",
    "tool --api-key @ --verbose",
    "tool --token=@",
    '["--password", "@"]',
    "curl -u ann:@ x",
    "mysql -u root -p@ shop",
    "https://ann:@" + "\x40host/db",
    "postgres://ann:a/b#@" + "\x40host/db",
    "https://host/feed?x=1&k=@",
    "https://host/#@",
    "https://hooks.slack.com/services/T1/B1/@",
    "https://discord.com/api/webhooks/1/@",
    "The password is @.",
    "Log in with the token @ and go on.",
    "Incorrect API key provided: @.",
    "password: 'cut before its quote @",
    "-----BEGIN RSA PRIVATE KEY-----\nMII\n@\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("secret", ["hunter22", "purple-horse-battery", "Zq9_x-81.kk"])
@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_known_by_its_place(place, secret):
    shown = masked(f"Before\n{place.replace('@', secret, 1)}\nafter")
    assert secret[:5] not in shown and secret[-5:] not in shown
    assert shown.startswith("Before\n") and shown.endswith("\nafter")


@pytest.mark.parametrize(
    "secret",
    [
        "sk-or-v1-abcdefgh",
        "ghp_abcdefghijkl",
        "xoxb-1234-abcdefgh",
        "AKIAABCDEFGHIJKLMNOP",
        "eyJhbGciOi.eyJzdWIi.c2lnbg",
        "12345678:AAF-abcdefghij_klmnopqrs",
        "0123456789abcdef0123456789abcdef",
    ],
)
def test_a_secret_is_known_by_its_shape(secret):
    assert masked(f"It said ({secret}) twice") == "It said (…) twice"


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the API key weekly",
        "Token report for the key accounts",
        "max_tokens: 4096 is above the limit",
        "KeyError: 'total'",
        "HTTP 429 from https://openrouter.ai/api/v1/chat/completions",
        "Connection refused: http://localhost:1234/v1",
        "qwen/Qwen3-Coder-480B-A35B-Instruct-FP8 is not a valid model",
        "cron_0123456789ab_20261220_120000",
        "task-scheduler-and-disk-usage.py",
        "api_key: ${OPENAI_API_KEY}",
        "每天早上检查收件箱",
    ],
)
def test_ordinary_text_stays(text):
    assert masked(text) == text


def test_a_secret_from_one_text_is_known_in_another():
    known = secrets_in("model: opus-4.6\nkey: abc12345\nAuthorization: Bearer horse-battery-staple")
    assert masked("Bearer? opus-4.6 refused abc12345, horse-battery-staple", known) == (
        "Bearer? opus-4.6 refused …, …"
    )


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://localhost:1234", "http://localhost:1234"),
        ("https://ann:pw@host/plain/v1?a=b", "https://…@host/…"),
        ("host/plain", "…"),
        ("", ""),
    ],
)
def test_an_address_keeps_only_its_host(url, shown):
    assert masked_address(url) == shown


@given(st.lists(st.sampled_from([*PLACES, '"', "'", "\n", " ", "\\", "://", "模"])).map("".join))
def test_masking_adds_nothing_but_its_mark(text):
    rest = iter(text)
    assert all(letter in rest for letter in masked(text).replace("…", ""))
