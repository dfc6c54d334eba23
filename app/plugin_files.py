"""The files that an `install` puts into Hermes, by their names in the plugin's folder."""

from pathlib import Path

from .web import assets

_FOLDER = Path(__file__).parent / "recorder"


def plugin_files() -> dict[str, bytes]:
    """What every part of the plugin needs."""
    paths = (*sorted(_FOLDER.glob("*.py")), _FOLDER / "plugin.yaml")
    return {path.name: path.read_bytes() for path in paths}


def dashboard_files() -> dict[str, bytes]:
    """Hermes serves these without a log-in, so they are the same in every home."""
    return {
        "dashboard/lens.js": assets.script("dashboard.js").encode(),
        "dashboard/lens.css": assets.text("page.css").encode(),
        "dashboard/api.py": (_FOLDER / "dashboard" / "api.py").read_bytes(),
        "dashboard/manifest.json": (_FOLDER / "dashboard" / "manifest.json").read_bytes(),
    }
