from pathlib import Path

import pytest

from hermes_lens.data.audit.memory import audit_memory
from hermes_lens.data.hermes.home import Profile
from hermes_lens.data.hermes.memory import MemoryFile

LINES = Path(__file__).with_name("memory_cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.replace("\\n", "\n").split(" | ") for line in LINES if line[:1] not in ("", "#")]


def faults(entries):
    file = MemoryFile(Profile.at("default", Path()), "MEMORY.md", 2200, b"", tuple(entries), None)
    return audit_memory([file], [], [])


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case[:2])[:60])
def test_labelled_case_in_either_order(case):
    label, *entries = case
    for order in (entries, entries[::-1]):
        found = [(item.kind, set(item.entries)) for item in faults(order)]
        assert found == ([] if label in ("sound", "missed") else [(label, set(entries))]), entries
