from collections import deque

import pytest

from hermes_lens.data.hermes.command import Finished
from hermes_lens.data.suggestions import asking

from ..homes import DAY, NOW
from .replies import fill


class Model:
    """Stands in for the `hermes` command; tests/real has the same through the real one."""

    def __init__(self):
        self.replies, self.questions = deque(), []
        self.status, self.stderr = 0, "session_id: asked"

    def will(self, *replies):
        self.replies.extend(replies)

    def run(self, profile, words, **options):
        self.questions.append(words[-1])
        return Finished(self.status, self.replies.popleft()(words[-1]), self.stderr)


@pytest.fixture
def model(home, monkeypatch):
    """Also fills the home with enough sessions to unlock suggestions."""
    fill(home, 10, NOW - DAY)
    stand_in = Model()
    monkeypatch.setattr(asking, "run_hermes", stand_in.run)
    monkeypatch.setattr(asking.Asker, "_billed", lambda *_: 3000)
    return stand_in
