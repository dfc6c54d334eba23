import json

from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.app.pipeline.rewrite import compress, normalise

LONG = "def f():\n    return  1\n" * 40


def exchange(*results):
    """A conversation in which the model asked for each result in turn."""
    messages = [{"role": "user", "content": '{ "typed":   "by the user" }'}]
    for number, result in enumerate(results):
        function = {"name": "read", "arguments": f'{{"path": "{number}.py"}}'}
        call = {"id": f"c{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": result})
    return messages


def results(messages):
    return [message["content"] for message in messages if message["role"] == "tool"]


def test_only_the_padding_of_json_goes():
    padded = '{\n  "a": 1.10, "a": 1e400,\n  "code": "if x:\\n    y  = \\"z\\""\n}'
    others = [LONG, "[1, 2] and more", "{ not json }", "[" * 50_000]
    messages = exchange(padded, *others)
    assert results(normalise(messages)) == [
        '{"a":1.10,"a":1e400,"code":"if x:\\n    y  = \\"z\\""}',
        *others,
    ]
    assert normalise(messages)[:2] == messages[:2]


def test_letters_are_unescaped_and_invisible_characters_are_not():
    result = json.dumps(["发票", "a\u202eb", "\ud800"])
    assert results(normalise(exchange(result))) == ['["发票","a\\u202eb","\\ud800"]']


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(JSON)
def test_compacted_json_has_the_same_value(value):
    [result] = results(normalise(exchange(json.dumps([value], indent=2))))
    assert json.loads(result) == [value]


def test_a_repeat_points_at_the_first_and_keeps_its_part_s_marks():
    part = {"type": "text", "text": LONG, "cache_control": {"type": "ephemeral"}}
    pointer = '[The same result as that of the earlier call c0: read({"path": "0.py"})]'
    shorter = compress(exchange(LONG, "ok", "ok", LONG, [part]), None)
    assert results(shorter) == [LONG, "ok", "ok", pointer, [part | {"text": pointer}]]


def test_a_cap_spares_the_newest_result_even_if_it_is_a_repeat():
    old, new = results(compress(exchange(LONG, LONG), 100))
    assert old.startswith(LONG[:50]) and old.endswith(LONG[-50:]) and "820 characters" in old
    assert new == LONG


@given(
    st.lists(st.sampled_from([LONG, LONG * 2, "ok", json.dumps([1] * 300)]), min_size=2),
    st.sampled_from([None, 1, 1000]),
)
def test_a_growing_conversation_keeps_its_prefix_and_its_pairing(outputs, cap):
    whole = exchange(*outputs)
    before, after = (compress(normalise(messages), cap) for messages in (whole[:-2], whole))
    settled = len(before) - bool(cap)
    assert after[:settled] == before[:settled]
    assert [m | {"content": ""} for m in after] == [m | {"content": ""} for m in whole]
