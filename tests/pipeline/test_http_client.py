"""The pipeline reaches the SDK through `http_client`, and leaves all else as it was."""

import gc
import weakref

import openai
import pytest

from hermes_lens.app.pipeline import AsyncOpenAI, OpenAI, Pipeline

from .test_client import ASK, ask


@pytest.mark.parametrize(
    ("ours", "theirs"), [(OpenAI, openai.OpenAI), (AsyncOpenAI, openai.AsyncOpenAI)]
)
def test_no_private_name_of_the_sdk_is_overridden(ours, theirs):
    added = {name for kind in ours.__mro__ if kind not in theirs.__mro__ for name in vars(kind)}
    private = {name for name in added if name.startswith("_") and not name.endswith("__")}
    assert not private & set(dir(theirs(api_key="key")))


def test_your_own_client_keeps_its_settings_and_is_not_altered(server):
    seen = []
    mine = openai.DefaultHttpxClient(
        timeout=7, headers={"X-Mine": "1"}, event_hooks={"request": [seen.append]}
    )
    options = {"base_url": server.url, "api_key": "key", "http_client": mine}
    with OpenAI(**options) as client:
        assert [ask(client), ask(client)] == [1, 1] and client.timeout == openai.Timeout(7)
        assert [request.headers["X-Mine"] for request in seen] == ["1"]
        assert ask(openai.OpenAI(**options)) == 2 and server.bodies[1] == ASK
        assert ask(OpenAI(**options, pipeline=Pipeline(cache="never"))) == 3
        assert client.savings.requests == 2
    assert mine.is_closed and client.is_closed()


def test_a_client_of_the_wrong_kind_is_refused_by_the_sdk():
    with pytest.raises(TypeError, match="Invalid `http_client`"):
        OpenAI(api_key="key", http_client=openai.DefaultAsyncHttpxClient())


@pytest.mark.parametrize("named_in", ["the environment", "your client"])
def test_a_request_through_a_proxy_is_shortened_and_cached(server, monkeypatch, named_in):
    proxy, options = server.url.removesuffix("/v1"), {}
    if named_in == "your client":
        options["http_client"] = openai.DefaultHttpxClient(proxy=proxy)
    else:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", proxy)

    address = server.url.replace("127.0.0.1", "localhost")
    client = OpenAI(base_url=address, api_key="key", **options)
    assert [ask(client), ask(client)] == [1, 1]
    assert server.paths == [f"{address}/chat/completions"] and client.savings.rewrite_tokens > 0


def test_copies_of_copies_count_once_and_outlive_their_original(connect):
    client = connect(cache="never")
    copied = client.with_options(timeout=9).copy(max_retries=0)
    other = copied.with_options(http_client=openai.DefaultHttpxClient())
    del client
    gc.collect()
    assert [ask(copied), ask(other)] == [1, 2] and copied.savings.requests == 2


def test_a_pipeline_may_be_replaced(connect):
    client = connect()
    client.pipeline = Pipeline(cache="never")
    assert [ask(client), ask(client)] == [1, 2] and client.savings.requests == 2


@pytest.mark.filterwarnings("error")
def test_a_dropped_client_is_freed(connect):
    client = connect()
    ask(client)
    gone = weakref.ref(client)
    del client
    gc.collect()
    assert gone() is None


def test_a_raw_response_from_disk_is_complete(connect):
    create = connect().chat.completions.with_raw_response.create
    first, again = create(**ASK), create(**ASK)
    assert (again.content, again.url) == (first.content, first.url)
    assert again.elapsed.total_seconds() == 0


async def test_your_own_async_client_is_used_retried_and_closed(server):
    mine = openai.DefaultAsyncHttpxClient()
    async with AsyncOpenAI(base_url=server.url, api_key="key", http_client=mine) as client:
        create = client.with_options(timeout=9).chat.completions.create
        for _ in "12":
            answer = await create(**ASK | {"model": "busy"})
            assert answer.choices[0].message.content == '{"number": 2}'
    assert mine.is_closed and (client.savings.requests, client.savings.cache_hits) == (2, 1)
