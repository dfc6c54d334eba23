"""Redraw the pictures of the docs from the demo home.

uv run python -m tests.explorer.pictures
"""

import asyncio
import os
import re
from pathlib import Path

from hermes_lens.data.demo import demo_home
from tests.homes import NOW_ISO

from .driver import drive, explorer

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "pictures"
PICTURES = {
    "overview": ((150, 48), ""),
    "session": ((110, 32), "2 enter n n n"),
    "flame": ((110, 28), "4 slash r e s u l t s enter escape"),
    "questions": ((80, 24), "a"),
}


def self_contained(svg):
    """Rich's export would fetch a font; any monospaced one will do."""
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")
    return re.sub(r"terminal-\d+", "t", svg)


async def main():
    os.environ["HERMES_LENS_NOW"] = NOW_ISO
    FOLDER.mkdir(exist_ok=True)
    with demo_home() as home:
        for name, (size, keys) in PICTURES.items():
            app = explorer(home)
            async with drive(app, size) as ui:
                await ui.press(*keys.split())
                svg = app.export_screenshot(title="hermes-lens --demo", simplify=True)
            (FOLDER / f"{name}.svg").write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
