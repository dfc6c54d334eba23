"""Redraw the pictures of the docs from the demo home.

uv run python -m tests.explorer.pictures
"""

import asyncio
import os
from pathlib import Path

from hermes_lens.data.demo import demo_home
from hermes_lens.widgets.theme import DARK
from tests.homes import NOW_ISO

from .driver import explore
from .svg import draw

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "pictures"
PICTURES = {
    "overview": ((160, 52), ""),
    "session": ((110, 32), "2 enter n n n"),
    "flame": ((150, 42), "4 down down"),
}


async def main():
    os.environ["HERMES_LENS_NOW"] = NOW_ISO
    FOLDER.mkdir(exist_ok=True)
    with demo_home() as home:
        for name, (size, keys) in PICTURES.items():
            async with explore(home, size) as ui:
                await ui.press(*keys.split())
                svg = draw(ui.strips, DARK.background)
            (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
