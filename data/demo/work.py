"""The demo's coding sessions, with their good and bad habits."""

import itertools
import json

from ..clock import HOUR
from . import material
from .chores import EARLIER_TODAY, LIVE, PULL_REQUESTS, SHOP, TASKS, Chore
from .material import NOUNS, terminal
from .prompt import skill_text
from .provider import MINI, SONNET
from .session import DemoSession
from .store import DemoStore

_CODE = "/home/robin/code"
_LAYERS = ("models", "services", "api", "workers", "admin")
_EDITS_A_TURN = 4
_SESSIONS_A_WEEK = 5  # of each source, at the least: enough to check a plan by
_NUDGES = (
    "Good. Carry on with the {} code, and keep the public interface as it is.",
    "The {} path has the same problem. Fix it in the same way, and run its tests.",
    "CI is red on the {} tests now. Find out why before you change anything.",
    "That reads well. What about a {} that was created before this change?",
)
_REMARKS = (
    "The {} code reads the clock itself, so the outcome depends on when it runs. I'll pass it in.",
    "Nothing guards the {} against a second attempt here. A small change covers it.",
    "This is the only place that writes the {}, so the fix belongs here.",
)


def work(store: DemoStore) -> None:
    for task in TASKS:
        Coding(store, task, store.moment(task.days_ago, store.chance.uniform(8.5, 14))).run()
    Coding(store, EARLIER_TODAY, store.now - 2 * HOUR).run()
    Coding(store, LIVE, store.now - HOUR / 3).run()


def work_again(store: DemoStore, days: int) -> None:
    """Some of the last month's tasks, spread over these last days."""
    tasks = [task for task in TASKS if task.days_ago < 30]
    for source in ("cli", "tui"):
        own = [task for task in tasks if _source(task) == source]
        for number, task in enumerate(own[:: len(own) // _SESSIONS_A_WEEK]):
            at = store.moment(1 + number % (days - 1), store.chance.uniform(8.5, 14))
            Coding(store, task._replace(title=f"Follow up: {task.title}"), at).run()


def _source(task: Chore) -> str:
    return "tui" if task.days_ago % 3 == 1 else "cli"


def review_code(store: DemoStore) -> None:
    """A frugal second profile: a cheap model with few tools."""
    for days_ago, title in PULL_REQUESTS:
        at, folder = store.moment(days_ago, 16), f"{_CODE}/{SHOP}"
        session = DemoSession(store, at, title, model=MINI, folder=folder, toolsets=("file",))
        session.user(f"{title}. List real defects only.")
        for noun in store.chance.sample(NOUNS, 2):
            session.tool("read_file", material.source_file(noun, 120), path=f"{folder}/{noun}.py")
        session.answer("One defect: the retry loop swallows the last timeout. The rest is sound.")
        session.end()


class Coding:
    """One task: search, read, edit and test, file after file."""

    def __init__(self, store: DemoStore, task: Chore, at: float) -> None:
        self.store, self.task, self.chance = store, task, store.chance
        self.habits, self.folder = task.habits.split(), f"{_CODE}/{task.project}"
        self.session = DemoSession(
            store, at, task.title, source=_source(task), model=task.model, folder=self.folder
        )
        self.files = list(itertools.product(_LAYERS, NOUNS))
        self.chance.shuffle(self.files)

    def run(self) -> None:
        task, session = self.task, self.session
        request = f"{task.title.rstrip('?')}: look into it, make the change and run the tests."
        session.user(request, task.skill if "slash" in self.habits else None)
        self.store.skill_uses[task.skill] += "slash" in self.habits
        session.tool("terminal", terminal("## main...origin/main"), command="git status -sb")
        if task.skill and "slash" not in self.habits:
            self._load_skill()
        self._get_bearings()
        for number in range(task.edits):
            if number and number % _EDITS_A_TURN == 0:
                self._next_turn(number // _EDITS_A_TURN)
            self._edit(number)
        if task.edits > 15:
            tool = "mcp__github__create_pull_request"
            opened = material.untrusted(tool, {"number": 910 - task.days_ago, "state": "open"})
            session.tool(tool, opened, title=task.title, base="main")
        session.answer(f"Done. I changed {task.edits} files, and their tests pass.")
        if "abandoned" not in self.habits:
            session.end()

    def _get_bearings(self) -> None:
        session = self.session
        session.tool("read_file", material.source_file("price", 260), path=self._settings)
        if "logs" in self.habits:
            log = terminal(material.long_output("log", 49_000, self.chance))
            command = f"docker compose logs {self.task.project}"
            session.tool("terminal", log, "The service's log should show it.", command=command)
        if "survey" in self.habits:
            for lines in (90, 1400, 140, 90, 200):
                layer, noun = self.files.pop()
                path = f"{self.folder}/{layer}/{noun}.py"
                session.tool("read_file", material.source_file(noun, lines), path=path)
        if "delegates" in self.habits:
            self._delegate()

    def _next_turn(self, turn: int) -> None:
        session, noun = self.session, self.files[-1][1]
        session.answer(
            f"That part is done and its tests pass. The {noun} code has the same shape, and I"
            " have not touched it yet. Nothing is committed; say when you want me to go on."
        )
        away = "breaks" in self.habits and turn % 2
        session.wait(self.chance.uniform(600, 2400) if away else self.chance.uniform(20, 120))
        if "rerouted" in self.habits:  # the router picked another provider, with a cold cache
            session.cached = 0
        if "switch" in self.habits and turn == 2:
            session.switch(SONNET)
        session.user(self.chance.choice(_NUDGES).format(noun))
        if "reload" in self.habits:
            self._load_skill()
        if "rereads" in self.habits and turn < 4:
            again = material.source_file("price", 260)
            session.tool("read_file", again, "Let me check the settings.", path=self._settings)
        if "logs" in self.habits and turn % 4 == 3:
            log = terminal(material.long_output("log", 42_000, self.chance))
            session.tool("terminal", log, command=f"kubectl logs deploy/{noun} --since={turn}h")
        if "loop" in self.habits and turn == 2:
            refused = terminal("could not connect to server: Connection refused", 1)
            for _ in range(9):
                session.tool("terminal", refused, command="make db-reset")

    def _edit(self, number: int) -> None:
        session, chance = self.session, self.chance
        layer, noun = self.files.pop()
        folder, symbol = f"{self.folder}/{layer}", f"load_{noun}"
        path, (old, new) = f"{folder}/{noun}.py", material.change(noun, chance)
        if number % 2 == 0:
            found = material.matches(folder, symbol, chance)
            session.tool("search_files", found, pattern=symbol, path=folder)
        session.tool("read_file", material.source_file(noun, chance.choice((90, 260))), path=path)
        patched = json.dumps({"success": True, "files_modified": [path]})
        remark = chance.choice(_REMARKS).format(noun)
        session.tool("patch", patched, remark, path=path, old_string=old, new_string=new)
        if "verbose" in self.habits and number % 12 == 2:
            output = material.long_output("tests", chance.randint(24_000, 40_000), chance)
            session.tool("terminal", terminal(output), command="pytest -v")
        else:
            passed = chance.randint(8, 60)
            output = f"{'.' * passed}\n{passed} passed in {chance.uniform(1, 9):.2f}s"
            command = f"pytest -q tests/{layer}/test_{noun}.py"
            session.tool("terminal", terminal(output), command=command)

    def _delegate(self) -> None:
        parent, nouns = self.session, self.chance.sample(NOUNS, 3)
        goals = [f"Check how the {noun} code handles errors" for noun in nouns]
        for noun, goal in zip(nouns, goals, strict=True):
            child = DemoSession(
                self.store,
                parent.at + 20,
                None,
                source="subagent",
                toolsets=("file", "terminal"),
                parent_session_id=parent.id,
                model_config=json.dumps({"_delegate_from": parent.id}),
            ).user(f"{goal}. Do not edit anything.")
            for layer in _LAYERS:
                folder = f"{self.folder}/{layer}"
                found = material.matches(folder, "except", self.chance)
                child.tool("search_files", found, pattern="except", path=folder)
                child.tool("read_file", material.source_file(noun, 200), path=f"{folder}/{noun}.py")
            child.answer(f"The {noun} worker hides timeouts; the other layers are sound.")
            child.end("agent_close")
        results = [{"goal": goal, "summary": "The worker hides timeouts."} for goal in goals]
        tasks = [{"goal": goal} for goal in goals]
        parent.tool("delegate_task", json.dumps({"results": results}), tasks=tasks).wait(150)

    def _load_skill(self) -> None:
        name = self.task.skill
        result = json.dumps({"success": True, "name": name, "content": skill_text(name)})
        self.session.tool("skill_view", result, name=name)
        self.store.skill_uses[name] += 1

    @property
    def _settings(self) -> str:
        return f"{self.folder}/settings.py"
