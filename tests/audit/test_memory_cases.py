from pathlib import Path

import pytest

from hermes_lens.data.audit.memory import audit_memory
from hermes_lens.data.hermes.home import Profile
from hermes_lens.data.hermes.memory import MemoryFile


def labelled(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").split(" | ") for line in lines if line[:1] not in ("", "#")]


CASES = labelled("memory_cases.txt")
PAIRS = labelled("memory_pairs.txt")


def faults(entries):
    file = MemoryFile(Profile.at("default", Path()), "MEMORY.md", 2200, b"", tuple(entries), None)
    return audit_memory([file], [], [])


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case[:2])[:60])
def test_labelled_case_in_either_order(case):
    label, *entries = case
    for order in (entries, entries[::-1]):
        found = [(item.kind, set(item.entries)) for item in faults(order)]
        assert found == ([] if label in ("sound", "missed") else [(label, set(entries))]), entries


@pytest.mark.parametrize(("pairs", "recall"), [(PAIRS, 0.85), (PAIRS[2::3], 0.7)])
def test_no_false_alarm_and_few_misses(pairs, recall):
    judged = [(label, {item.kind for item in faults(entries)}) for label, *entries in pairs]
    assert all(kinds <= {label} for label, kinds in judged)
    found = [bool(kinds) for label, kinds in judged if label != "sound"]
    assert sum(found) >= recall * len(found)
