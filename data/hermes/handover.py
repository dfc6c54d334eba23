"""From schema 32, `hermes chat` only hands its question to the profile's gateway.

The gateway takes the command's flags and folder, but hardly any of its environment. It goes on when
the command is stopped, and adds tools to those that `-t` names.
"""

import re

from ..errors import LensError
from . import plugin
from .command import root_of, run_hermes
from .config import Config
from .home import Profile
from .version import release_of

GATEWAY_SCHEMA = 32
# Left as they are, these would choose a remote gateway, or a run that ignores the profile's config.
PLAIN_LAUNCH = dict.fromkeys(
    ("HERMES_TUI_GATEWAY_URL", "HERMES_SAFE_MODE", "HERMES_IGNORE_USER_CONFIG", "HERMES_YOLO_MODE"),
    "",
)
# `gateway ensure` came with the handover. The help lists it among the choices, and on its own line.
_ENSURE = re.compile(r"(?m)[{,]ensure[,}]|^ +ensure {2}")


def newest_schema(profile: Profile) -> int:
    """Of the whole home, which one Hermes serves. A profile's own store may be missing or old."""
    root = root_of(profile)
    others = [Profile.at(folder.name, folder) for folder in (root, *root.glob("profiles/*"))]
    return max(release_of(each).schema for each in {profile, *others})


def command_hands_over(profile: Profile) -> bool:
    """Asks the installed Hermes, which is ahead of every store just after an update."""
    done = run_hermes(profile, ["gateway", "--help"], seconds=120, check=False)
    return bool(_ENSURE.search(done.stdout))


def gateway_toolsets(config: Config, toolset: str) -> str:
    """For `-t`, without the MCP servers. An error where other tools could not be kept out."""
    plugins = set(config.names("plugins.enabled")) - set(config.names("plugins.disabled"))
    added = [f"the plugin {name}" for name in sorted(plugins - {plugin.NAME})]
    if config.text("context.engine").lower() not in ("", "compressor"):
        added.append("context.engine")
    if added:
        raise LensError(
            f"This Hermes runs every chat in its gateway, which would add the tools of"
            f" {', '.join(added)} from {config.path}."
        )
    return f"{toolset},no_mcp" if any(config.mcp_servers.values()) else toolset
