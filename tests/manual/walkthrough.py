"""docs/walkthrough.md, with each `console` block filled by running its command.

A block holds one command after `$ `, and then what that prints. A comment above the block, such
as `<!-- paragraphs 1 3 last -->`, keeps only those paragraphs of a long output.
"""

import os
import re
import shlex
import subprocess
import sys
from itertools import groupby

from tests.homes import NOW_ISO

from . import DOCS

PAGE = DOCS / "walkthrough.md"
BLOCK = re.compile(
    r"(?P<opening>(?:<!-- paragraphs (?P<kept>[\w ]+) -->\n)?"
    r"```console\n\$ hermes-lens (?P<words>[^\n]+)\n).*?^```",
    re.S | re.M,
)


def page(folder):
    """The commands run in the page's order, in this empty folder."""

    def filled(block):
        printed = run(block["words"], folder)
        if block["kept"]:
            printed = excerpt(printed, block["kept"].split())
        return f"{block['opening']}{printed}\n```"

    return BLOCK.sub(filled, PAGE.read_text(encoding="utf-8"))


def run(words, folder):
    environment = os.environ | {
        "HERMES_HOME": str(folder / "no-home"),
        "HERMES_LENS_DIR": str(folder / "lens"),
        "HERMES_LENS_NOW": NOW_ISO,
        "TZ": "UTC",
        "PYTHONUTF8": "1",
    }
    environment.pop("COLUMNS", None)
    done = subprocess.run(
        [sys.executable, "-m", "hermes_lens.app", *shlex.split(words)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"hermes-lens {words}: {done.stderr}"
    return done.stdout.rstrip().replace(str(folder.resolve()), "~")


def excerpt(printed, numbers):
    paragraphs = printed.split("\n\n")
    kept = [len(paragraphs) if number == "last" else int(number) for number in numbers]
    assert max(kept) <= len(paragraphs), f"There is no paragraph {max(kept)} in:\n{printed}"
    groups = groupby(enumerate(paragraphs, 1), lambda numbered: numbered[0] in kept)
    return "\n\n".join(
        "\n\n".join(text for _, text in group) if is_kept else "…" for is_kept, group in groups
    )
