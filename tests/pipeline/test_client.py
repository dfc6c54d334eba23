import copy
import json
import os
import time
from contextlib import nullcontext

import openai
import pydantic
import pytest

from hermes_lens.app.pipeline import Pipeline
from hermes_lens.data import paths
from hermes_lens.data.pipeline_savings import total_savings
from hermes_lens.data.replay import vocabulary

from .test_rewrite import exchange

PADDED = json.dumps([{"id": number, "name": "a b"} for number in range(40)], indent=4)
MESSAGES = exchange(PADDED, PADDED)
ASK = {"model": "m", "messages": MESSAGES, "temperature": 0}


def ask(client, **changes):
    """The number of the request that produced the answer."""
    answer = client.chat.completions.create(**ASK | changes)
    if changes.get("stream"):
        return json.loads("".join(c.choices[0].delta.content or "" for c in answer))["number"]
    return json.loads(answer.choices[0].message.content)["number"]


def cache_file():
    return paths.cache_dir() / "pipeline" / "answers-1.db"


def test_the_provider_gets_a_shorter_request_and_the_caller_keeps_theirs(connect, server):
    client, before = connect(), copy.deepcopy(MESSAGES)
    ask(client, extra_body={"route": "fast"})
    [body] = server.bodies
    assert isinstance(client, openai.OpenAI) and before == MESSAGES
    assert body["messages"][2]["content"] == json.dumps(json.loads(PADDED), separators=(",", ":"))
    assert body["messages"][4]["content"].startswith("[The same result")
    assert body | {"messages": MESSAGES} == ASK | {"route": "fast"}
    assert client.savings.rewrite_tokens == client.savings.estimated_tokens > 0


def test_the_saving_is_counted_with_the_tokenizer_once_that_is_installed(connect, server, shared):
    [source] = (shared / "tokenizer").glob("*")
    count, client = vocabulary.exact_counter(vocabulary.install(source)), connect()
    ask(client)
    sent = [message["content"] for message in server.bodies[0]["messages"][2::2]]
    saved = 2 * count(PADDED.encode()) - sum(count(text.encode()) for text in sent)
    assert (client.savings.tokens, client.savings.estimated_tokens) == (saved, 0)


@pytest.mark.parametrize("stream", [False, True])
def test_a_request_is_answered_again_from_disk(connect, stream):
    first, second = connect(), connect()
    assert [ask(client, stream=stream) for client in (first, second, second)] == [1, 1, 1]
    assert second.savings.cache_hits == 2 and second.savings.rewrite_tokens == 0
    assert stream or second.savings.cache_tokens == 200
    assert total_savings([]) == first.savings + second.savings
    assert b"key-one" not in cache_file().read_bytes()
    assert os.name == "nt" or cache_file().stat().st_mode & 0o077 == 0


def test_any_difference_misses_the_cache(connect, server):
    client = connect()
    numbers = [
        ask(client),
        ask(client, seed=1),
        ask(client, stream=True),
        ask(client, extra_headers={"X-Tenant": "b"}),
        ask(client, extra_query={"version": "2"}),
        ask(client.with_options(api_key="key-two")),
        ask(client.with_options(base_url=server.url + "/other")),
    ]
    assert numbers == [1, 2, 3, 4, 5, 6, 7]
    assert ask(client.with_options(timeout=500)) == 1
    assert client.savings.requests == 8


@pytest.mark.parametrize(
    ("cache", "temperature", "second"),
    [("temperature-0", 0.7, 2), ("temperature-0", None, 2), ("always", 0.7, 1), ("never", 0, 2)],
)
def test_which_requests_are_cached(connect, cache, temperature, second):
    client = connect(cache=cache)
    assert [ask(client, temperature=temperature) for _ in "12"] == [1, second]


def test_credentials_that_we_cannot_see_turn_the_cache_off(connect):
    client = connect().with_options(http_client=openai.DefaultHttpxClient(auth=("user", "word")))
    assert [ask(client), ask(client)] == [1, 2]


def test_tool_calls_and_the_helpers_of_the_sdk_work_from_the_cache(connect, server):
    class Answer(pydantic.BaseModel):
        number: int

    completions = connect().chat.completions
    tools = [{"type": "function", "function": {"name": "look"}}]
    for cached in (None, "hit"):
        raw = completions.with_raw_response.create(**ASK, tools=tools)
        assert raw.headers.get("x-hermes-lens-cache") == cached
        assert raw.parse().choices[0].message.tool_calls[0].function.name == "look"
        assert (
            completions.parse(**ASK, response_format=Answer).choices[0].message.parsed.number == 2
        )
        with completions.stream(**ASK) as stream:
            assert stream.get_final_completion().choices[0].message.content == '{"number": 3}'
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    ("model", "stream"),
    [("refused", False), ("long", False), ("long", True), ("cut", True), ("failing", True)],
)
def test_errors_and_cut_off_answers_are_not_cached(connect, server, model, stream):
    client = connect()
    for _ in "12":
        raises = model in ("refused", "failing")
        with pytest.raises(openai.APIError) if raises else nullcontext():
            ask(client, model=model, stream=stream)
    assert len(server.bodies) == 2 and client.savings.faults == 0


def test_a_retried_request_counts_once(connect):
    client = connect()
    assert [ask(client, model="busy") for _ in "12"] == [2, 2]
    assert (client.savings.requests, client.savings.cache_hits) == (2, 1)


def test_other_endpoints_pass_untouched(connect, server):
    client = connect()
    for _ in "12":
        client.moderations.create(input="p", extra_body=ASK)
    assert server.bodies == [ASK | {"input": "p"}] * 2
    assert client.savings.requests == 0 and total_savings([]) is None


def test_the_cache_is_bounded_in_size_and_age(connect, monkeypatch):
    client = connect(cache_megabytes=0.025, cache_hours=1)
    for seed in range(60):
        ask(client, seed=seed)
    assert cache_file().stat().st_size < 50_000
    assert (ask(client, seed=59), ask(client, seed=0)) == (60, 61)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert ask(client, seed=59) == 62


def test_a_fault_of_ours_sends_the_plain_request(connect, server):
    client, odd = connect(), [*MESSAGES, {"role": "tool", "content": [{"type": "text"}]}]
    assert ask(client, messages=odd) == 1
    assert server.bodies[0]["messages"] == odd and client.savings.faults == 1


def test_a_damaged_cache_is_replaced_and_an_unusable_folder_is_no_obstacle(connect, monkeypatch):
    client = connect()
    ask(client)
    cache_file().write_bytes(b"not a database" * 100)
    assert [ask(client) for _ in "123"] == [2, 3, 3]
    monkeypatch.setenv("HERMES_LENS_DIR", str(cache_file()))
    assert ask(client) == 4


def test_health_reports_the_saving_or_a_damaged_record(connect, home, lens):
    assert lens.json("health")["pipeline"] is None
    client = connect()
    ask(client), ask(client)
    assert lens.json("health")["pipeline"]["tokens"] == client.savings.tokens
    assert "tokens saved in 2 requests, with 1 cache hit" in lens("health").stdout
    (paths.data_dir() / "pipeline-savings.db").write_text("damaged" * 99)
    assert "Remove it to count anew" in lens.json("health")["warnings"][-1]


def test_a_wrong_option_is_named():
    with pytest.raises(ValueError, match="max_tool_chars"):
        Pipeline(max_tool_chars=0)


async def test_the_async_client_does_the_same(async_client, server):
    create = async_client.chat.completions.create
    for _ in "12":
        assert (await create(**ASK)).choices[0].message.content == '{"number": 1}'
        chunks = [chunk async for chunk in await create(**ASK, stream=True)]
        assert chunks[0].choices[0].delta.content == '{"number": 2}'
        with pytest.raises(openai.BadRequestError):
            await create(**ASK | {"model": "refused"})
    assert isinstance(async_client, openai.AsyncOpenAI) and len(server.bodies) == 4
    assert server.bodies[0]["messages"][4]["content"].startswith("[The same result")
    assert (async_client.savings.requests, async_client.savings.cache_hits) == (4, 2)
