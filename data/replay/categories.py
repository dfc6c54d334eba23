"""Where a token can go, in the order in which a prompt is sent."""

from typing import NamedTuple

TOOL_SCHEMAS = "tool_schemas"
MCP_SCHEMAS = "mcp_schemas"
SYSTEM_PROMPT = "system_prompt"
SKILLS = "skills"
MEMORY = "memory"
HISTORY = "history"
TOOL_RESULTS = "tool_results"
OUTPUT = "output"
REASONING = "reasoning"
SIDE_TASKS = "side_tasks"
UNATTRIBUTED = "unattributed"

FIXED = (TOOL_SCHEMAS, MCP_SCHEMAS, SYSTEM_PROMPT, SKILLS, MEMORY)
CATEGORIES = (*FIXED, HISTORY, TOOL_RESULTS, OUTPUT, REASONING, SIDE_TASKS, UNATTRIBUTED)


class Label(NamedTuple):
    """A category and the subject under it. `tool` names the tool whose result this is."""

    category: str
    subject: str
    tool: str = ""


BUILT_IN = Label(TOOL_SCHEMAS, "built-in tools")
INSTRUCTIONS = Label(SYSTEM_PROMPT, "instructions")
SKILLS_INDEX = Label(SKILLS, "skills index")
USER_MESSAGES = Label(HISTORY, "user messages")
ANSWERS = Label(HISTORY, "earlier answers")
THOUGHTS = Label(HISTORY, "earlier reasoning")
SEALED_THOUGHTS = Label(HISTORY, "encrypted reasoning")
REASONING_SENT = (THOUGHTS, SEALED_THOUGHTS)
IMAGES = Label(HISTORY, "images")  # those that a tool returned stand under `TOOL_RESULTS`
SUMMARIES = Label(HISTORY, "compaction summaries")
WRITTEN = Label(OUTPUT, "answers and tool calls")
THOUGHT = Label(REASONING, "reasoning")
UNEXPLAINED = Label(UNATTRIBUTED, "not in the transcript")


def is_image(label: Label) -> bool:
    return label.subject == IMAGES.subject and label.category in (HISTORY, TOOL_RESULTS)
