import pytest

from tests.homes import DAY, HOUR, MINI, NOW, words

JOB = "0123456789ab"


@pytest.fixture
def shop(home):
    """A task with a subagent, a chat today, a cron job, an old session and a second profile."""
    task = home.session("task", title="Fix the checkout", at=NOW - 2 * DAY, cwd="/srv/shop")
    task.user("Why does checkout fail?").tool("terminal", "LOG" + words(9000), command="cat log")
    task.tool("read_file", "def total():" + words(300), path="cart.py")
    task.tool("skill_view", "How we deploy." + words(400), name="deploy")
    task.answer("Found it.").wait(2 * HOUR)
    for _ in range(6):
        task.user().answer()
    task.end()
    helper = home.session(
        "helper", at=NOW - 2 * DAY + 60, title="Search the logs", parent_session_id="task"
    )
    helper.user().answer().end()
    chat = home.session("chat", title="Lunch plans", source="telegram", model=MINI, at=NOW - HOUR)
    chat.user("Where shall we eat?").answer("At the market.")
    for day in (17, 18):
        run = home.session(
            f"cron_{JOB}_202612{day}_060000", source="cron", at=NOW - (20 - day) * DAY
        )
        run.user("Check the inbox.").answer("[SILENT]").end()
    job = {"id": JOB, "name": "inbox check", "enabled": True, "schedule": "every 1d"}
    home.write("cron/jobs.json", {"jobs": [job]})
    home.session("old", title="Old migration", at=NOW - 45 * DAY).user().answer().end()
    home.profile("review").session("pr", title="Review a patch").user().answer().end()
    return home
