"""Colours. Each category keeps one colour, and one fill for terminals that have none."""

from typing import NamedTuple

from textual.theme import Theme

from ..data.results.bill import INDEXING


class Look(NamedTuple):
    dark: str
    light: str
    fill: str


CATEGORIES = {
    "tool_schemas": Look("#4fb3e8", "#0b78b5", "░"),
    "mcp_schemas": Look("#4fd1c0", "#0a857a", "#"),
    "system_prompt": Look("#8f9ff5", "#4a5bd0", "▓"),
    "skills": Look("#c792ea", "#8e44c4", "+"),
    "memory": Look("#f49ac8", "#c03c86", "*"),
    "history": Look("#8fce6b", "#3f8420", "▒"),
    "tool_results": Look("#f5a25d", "#c05f0a", "█"),
    "output": Look("#ecd66b", "#927800", "="),
    "reasoning": Look("#f07f7f", "#c43a3a", "%"),
    "side_tasks": Look("#bfa58a", "#85664a", "x"),
    "unattributed": Look("#8a919e", "#6e7581", ":"),
    INDEXING: Look("#667080", "#8a919e", "."),
}


def colour_of(category: str | None) -> str:
    """A style for `Content`; whatever is no category has the colour of plain bars."""
    return f"$category-{category}" if category in CATEGORIES else "$bar"


def fill_of(category: str, no_color: bool, usual: str) -> str:
    """The character to draw a category with: its own where there is no colour to tell it by."""
    return CATEGORIES[category].fill if no_color and category in CATEGORIES else usual


def _theme(name: str, dark: bool, colours: dict[str, str], **ours: str) -> Theme:
    variables = ours | {
        f"category-{category}": look.dark if dark else look.light
        for category, look in CATEGORIES.items()
    }
    for state in ("", "-hover", "-active"):
        variables[f"scrollbar{state}"] = ours["muted" if state else "faint"]
        variables[f"scrollbar-background{state}"] = colours["background"]
    variables["block-cursor-background"] = ours["cursor"]
    variables["block-cursor-foreground"] = colours["foreground"]
    return Theme(name, dark=dark, variables=variables, **colours)  # type: ignore[arg-type]


DARK = _theme(
    "lens-dark",
    True,
    {
        "primary": "#7cb7ff",
        "accent": "#7cb7ff",
        "foreground": "#dde2ea",
        "background": "#12151b",
        "surface": "#1b2029",
        "panel": "#1b2029",
        "success": "#7fd18b",
        "warning": "#f0c05a",
        "error": "#f57f7f",
    },
    muted="#8d97a8",
    faint="#414a5a",
    cursor="#2a3648",
    bar="#5f7ba6",
    code="#6fd6c6",
)
LIGHT = _theme(
    "lens-light",
    False,
    {
        "primary": "#1560c0",
        "accent": "#1560c0",
        "foreground": "#1f2530",
        "background": "#fbfbf9",
        "surface": "#eceef1",
        "panel": "#eceef1",
        "success": "#1f7d35",
        "warning": "#946200",
        "error": "#c02f2f",
    },
    muted="#626b7a",
    faint="#bfc5cf",
    cursor="#d8e5f7",
    bar="#7d9bc4",
    code="#08756b",
)
