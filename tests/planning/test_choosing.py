"""The choice of steps, on savings that overlap as sets of coins do."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.findings.finding import RISKS, Finding
from hermes_lens.data.planning.choosing import Chooser

COINS = 20
CHANGES = st.lists(
    st.tuples(st.sampled_from(RISKS), st.frozensets(st.integers(1, COINS), min_size=1)), max_size=5
)


def finding(number, risk, key=None):
    blank = dict.fromkeys(["detector", "profile", "title", "why", "risk_note", "prompt"], "")
    settings = (f"{key or number}={number}",)
    return Finding(id=str(number), risk=risk, settings=settings, tokens=0, usd=0, plan=(), **blank)


@given(changes=CHANGES, goal=st.integers(1, COINS))
def test_a_plan_reaches_what_can_be_reached_at_the_least_risk_with_no_needless_step(changes, goal):
    def saved(steps):
        return len(frozenset().union(*(changes[int(step.id)][1] for step in steps)))

    def riskiest(steps):
        return max(RISKS.index(step.risk) for step in steps)

    candidates = [finding(number, risk) for number, (risk, _) in enumerate(changes)]
    steps = Chooser(saved, COINS).reaching(candidates, goal)
    every = [
        some for n in range(1, 6) for some in combinations(candidates, n) if saved(some) >= goal
    ]
    assert (steps is None) == (not every)
    if steps:
        assert saved(steps) >= goal and riskiest(steps) == min(map(riskiest, every))
        assert all(saved(rest) < goal for rest in combinations(steps, len(steps) - 1))


def test_two_values_of_one_key_are_never_both_taken():
    rivals = [finding(1, "low", "model.default"), finding(2, "low", "model.default")]
    chooser = Chooser(lambda steps: sum(int(step.id) for step in steps), 10)
    assert chooser.worthwhile(rivals) == rivals[1:]
    assert chooser.reaching(rivals, 3) is None
